import { Anchor, Code, Group, Paper, Stack, Text } from "@mantine/core";
import type { Finding, Subject, WhyResponse } from "@slipway/api/why";
import type { ReactNode } from "react";
import { useLatest } from "./client/live.ts";
import { pageOf } from "./links.ts";
import { Aside, Loaded } from "./parts/frames.tsx";
import { styleOf, State } from "./parts/state.tsx";

export function Why({ subject }: { subject: Subject }): ReactNode {
  return <Loaded live={useLatest("why.why", { subject })}>{(answer) => <Answer {...answer} />}</Loaded>;
}

function Answer({ state, cause, chain, remedies, gaps }: WhyResponse): ReactNode {
  const edge = { borderLeft: `4px solid var(--mantine-color-${styleOf(state).colour}-filled)` };
  return (
    <Paper component="section" aria-label="Why" withBorder p="md" style={edge}>
      <Stack gap="xs">
        <Group gap="sm" wrap="nowrap" align="baseline">
          {state && <State state={state} />}
          <Text fw={600} aria-live="polite">
            {cause}
          </Text>
        </Group>
        {chain.length > 1 && (
          <div>
            {chain.slice(0, -1).map((finding, depth) => (
              <Link key={depth} {...finding} depth={depth} />
            ))}
          </div>
        )}
        {chain.length > 0 &&
          gaps.map(({ subject, reason }, index) => (
            <Aside key={index}>
              Not seen: {subject?.kind} {subject?.name}: {reason}
            </Aside>
          ))}
        {remedies.length > 0 && (
          <Stack gap={4}>
            {remedies.map(({ command, effect }) => (
              <Group key={command} gap="xs">
                <Code style={{ userSelect: "all" }}>{command}</Code>
                <Aside>{effect}</Aside>
              </Group>
            ))}
          </Stack>
        )}
      </Stack>
    </Paper>
  );
}

function Link({ subject, message, depth }: Finding & { depth: number }): ReactNode {
  const title = `${subject?.kind} ${subject?.name}`;
  const page = subject && depth > 0 ? pageOf(subject) : undefined;
  return (
    <Text size="sm" c="dimmed" pl={Math.max(depth - 1, 0) * 16}>
      {depth > 0 && <span aria-hidden>↳ </span>}
      {page ? (
        <Anchor href={page} inherit>
          {title}
        </Anchor>
      ) : (
        title
      )}{" "}
      {message}
    </Text>
  );
}
