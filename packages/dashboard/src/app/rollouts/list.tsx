import { Chip, Group, Paper, Progress, Stack, Text, Title } from "@mantine/core";
import type { Rollout, WatchRolloutsResponse } from "@slipway/api/analysis";
import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useMemo, useState } from "react";
import { useLive } from "../client/live.ts";
import { pageOf } from "../links.ts";
import { Aside, Loaded, matches, Search, StaleBus } from "../parts/frames.tsx";
import { styleOf, State } from "../parts/state.tsx";

type ByKey = ReadonlyMap<string, Rollout>;

/** Phases that need a person's attention come first. */
const PHASES = ["Degraded", "Paused", "Progressing", "Healthy"];
const HEADINGS = ["Name", "Namespace", "Status", "Step", "Canary traffic", "Ready", "Message"];
const ROW_HEIGHT = 44;
const HEADER_HEIGHT = 56;

export function RolloutList({ namespace }: { namespace: string }): ReactNode {
  const live = useLive("rollouts.watchRollouts", { namespace }, withChanges);
  return <Loaded live={live}>{(rollouts) => <Listing byKey={rollouts} />}</Loaded>;
}

function withChanges(before: ByKey | undefined, { rollouts, deleted }: WatchRolloutsResponse): ByKey {
  const after = new Map(before);
  for (const key of deleted) after.delete(key);
  for (const rollout of rollouts) after.set(keyOf(rollout), rollout);
  return after;
}

function Listing({ byKey }: { byKey: ByKey }): ReactNode {
  const [query, setQuery] = useState("");
  const [phases, setPhases] = useState<string[]>([]);
  const [chosenKey, setChosenKey] = useState<string>();
  const [top, setTop] = useState(0);
  const all = useMemo(() => [...byKey.values()].sort(byUrgency), [byKey]);
  const shown = all.filter(
    (each) =>
      (phases.length === 0 || phases.includes(each.phase)) &&
      matches(query, keyOf(each), each.phase, each.message),
  );
  const chosen = shown.findIndex((each) => keyOf(each) === chosenKey);
  // oxlint-disable-next-line react/incompatible-library -- the page is not built with the React Compiler
  const rows = useWindowVirtualizer({
    count: shown.length,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
    scrollMargin: top,
    scrollPaddingStart: HEADER_HEIGHT,
  });

  function moveSelection(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    const index = Math.min(Math.max(chosen + (step ?? 0), 0), shown.length - 1);
    const target = shown[index];
    if (step === undefined || target === undefined) return;
    event.preventDefault();
    if (step === 0) return location.assign(linkTo(target));
    setChosenKey(keyOf(target));
    rows.scrollToIndex(index);
  }

  return (
    <Stack>
      <Group>
        <Title order={1} size="h2">
          Rollouts
        </Title>
        <Chip.Group multiple value={phases} onChange={setPhases}>
          <Group gap="xs" mr="auto">
            {PHASES.map((phase) => (
              <Chip key={phase} value={phase} size="xs" variant="light" color={styleOf(phase).colour}>
                {all.filter((each) => each.phase === phase).length} {phase}
              </Chip>
            ))}
          </Group>
        </Chip.Group>
        <Search label="Search Rollouts" value={query} onChange={setQuery} onKeyDown={moveSelection} />
      </Group>
      {all.some(({ stale }) => stale) && <StaleBus />}
      <Paper withBorder miw={820} style={{ overflow: "hidden" }}>
        <Text component="div" className="row" h={36} size="xs" fw={600} c="dimmed">
          {HEADINGS.map((heading) => (
            <span key={heading}>{heading}</span>
          ))}
        </Text>
        <div
          ref={(element) => {
            if (element) setTop(Math.round(element.getBoundingClientRect().top + scrollY));
          }}
          style={{ position: "relative", height: rows.getTotalSize() }}
        >
          {rows.getVirtualItems().map(({ index, start }) => {
            const rollout = shown[index];
            return (
              rollout && (
                <Row key={keyOf(rollout)} rollout={rollout} top={start - top} isChosen={index === chosen} />
              )
            );
          })}
        </div>
        {shown.length === 0 && (
          <Group p="md">
            <Aside>{all.length === 0 ? "There are no Rollouts here." : "No Rollout matches."}</Aside>
          </Group>
        )}
      </Paper>
    </Stack>
  );
}

function Row({ rollout, top, isChosen }: { rollout: Rollout; top: number; isChosen: boolean }): ReactNode {
  const { name, namespace, phase, currentStep, stepCount, actualWeight, replicas, handled, message } =
    rollout;
  const isShifting = rollout.strategy === "Canary" && phase !== "Healthy";
  return (
    <a
      className="row"
      href={linkTo(rollout)}
      data-chosen={isChosen || undefined}
      style={{ position: "absolute", top, width: "100%", height: ROW_HEIGHT }}
    >
      <Text span inherit fw={600}>
        {name}
      </Text>
      <Text span inherit c="dimmed">
        {namespace}
      </Text>
      <State state={phase} />
      <span>{currentStep < stepCount ? `${currentStep + 1}/${stepCount}` : "–"}</span>
      {isShifting ? (
        <Group gap="xs" wrap="nowrap">
          <Progress value={actualWeight} w={70} aria-hidden />
          {actualWeight}
        </Group>
      ) : (
        <span>–</span>
      )}
      <span>
        {replicas?.ready}/{replicas?.desired}
      </span>
      <Text span inherit c="dimmed" title={message}>
        {handled ? message : "left to another controller"}
      </Text>
    </a>
  );
}

function keyOf({ namespace, name }: Rollout): string {
  return `${namespace}/${name}`;
}

function linkTo({ namespace, name }: Rollout): string {
  return pageOf({ kind: "Rollout", namespace, name }) ?? "";
}

function byUrgency(a: Rollout, b: Rollout): number {
  return PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || (keyOf(a) < keyOf(b) ? -1 : 1);
}
