import { Alert, Grid, Group, Progress, Stack, Table, Text, Title } from "@mantine/core";
import type { Period, Upgrade } from "@slipway/api/ibu";
import { REBOOT_OVERDUE, REBOOTING } from "@slipway/api/reboot";
import type { ReactNode } from "react";
import { useLatest } from "./client/live.ts";
import { useReboot } from "./client/reboot.ts";
import { Aside, Loaded, Panel } from "./parts/frames.tsx";
import { State } from "./parts/state.tsx";
import { clockTime } from "./parts/time.ts";
import { TimelinePanel } from "./timeline.tsx";
import { Kept, LastUpgrade } from "./upgrade-outcome.tsx";
import { Why } from "./why.tsx";

const SUBJECT = { kind: "ImageBasedUpgrade", namespace: "", name: "upgrade" };

export function UpgradePage(): ReactNode {
  const live = useLatest("upgrades.watchUpgrade", {});
  const reboot = useReboot(live);
  const upgrade = live.value?.upgrade;
  return (
    <Stack>
      <Group>
        <Title order={1} size="h2">
          Node upgrade
        </Title>
        {upgrade?.state && <State {...badgeOf(upgrade, reboot)} size="lg" />}
      </Group>
      {reboot && upgrade ? (
        <>
          <Alert color={reboot === "rebooting" ? "blue" : "red"} py="xs">
            {reboot === "rebooting"
              ? `Waiting to reconnect: ${REBOOTING}.`
              : `This is out of date: ${REBOOT_OVERDUE} (${live.error?.message}).`}
          </Alert>
          <Details upgrade={upgrade} isDown />
        </>
      ) : (
        <Loaded live={live}>{() => upgrade && <Details upgrade={upgrade} isDown={false} />}</Loaded>
      )}
    </Stack>
  );
}

/** It names the stage, since a Rollback or an Idle that succeeded is no upgrade that did. */
function badgeOf(
  { stage, state }: Upgrade,
  reboot: ReturnType<typeof useReboot>,
): { state: string; label: string } {
  if (reboot === "rebooting") return { state: "Running", label: "Rebooting" };
  if (reboot === "overdue") return { state: "Failed", label: "Unreachable" };
  if (stage !== "Idle") return { state, label: `${stage} ${state.toLowerCase()}` };
  if (state === "Succeeded") return { state: stage, label: stage };
  return { state, label: `Clean-up ${state.toLowerCase()}` };
}

/** While the node is down, the parts that make calls of their own are left out, as each would only show its error. */
function Details({ upgrade, isDown }: { upgrade: Upgrade; isDown: boolean }): ReactNode {
  const { stage, inactiveReason, precache, history, lastOutcome, keptData } = upgrade;
  if (stage === "")
    return <Alert color="gray">There is no upgrade{inactiveReason && `: ${inactiveReason}`}.</Alert>;
  const facts = {
    "Running version": upgrade.runningVersion,
    Stage: stage,
    // The spec still names the last seed, which the node may have left.
    ...(stage !== "Idle" && { "Seed version": upgrade.version, "Seed image": upgrade.image }),
    "Booted stateroot": upgrade.bootedStateroot,
    "Can go to": upgrade.validNextStages.join(", "),
    "Rollback possible until": clockTime(upgrade.rollbackExpiresAt),
  };
  return (
    <>
      {!isDown && <Why subject={SUBJECT} />}
      {lastOutcome && <LastUpgrade {...lastOutcome} />}
      {keptData.length > 0 && <Kept all={keptData} />}
      <Grid>
        <Grid.Col span={{ base: 12, md: 6 }}>
          <Panel title="Now">
            <Table fz="sm">
              <Table.Tbody>
                {Object.entries(facts)
                  .filter(([, value]) => value)
                  .map(([name, value]) => (
                    <Table.Tr key={name}>
                      <Table.Th scope="row" w={200} fw={400} c="dimmed">
                        {name}
                      </Table.Th>
                      <Table.Td>{value}</Table.Td>
                    </Table.Tr>
                  ))}
              </Table.Tbody>
            </Table>
            {precache && (
              <Stack gap={4} mt="sm">
                <Aside>
                  {precache.pulled} of {precache.total} images pulled, {precache.failed} failed
                </Aside>
                <Progress
                  aria-label="Images pulled"
                  value={(100 * precache.pulled) / Math.max(precache.total, 1)}
                />
              </Stack>
            )}
          </Panel>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 6 }}>
          <Panel title="Stages so far">
            {history.length > 0 ? <Periods periods={history} /> : <Aside>None since it was last idle.</Aside>}
          </Panel>
        </Grid.Col>
      </Grid>
      {!isDown && <TimelinePanel {...SUBJECT} />}
    </>
  );
}

function Periods({ periods }: { periods: readonly Period[] }): ReactNode {
  return periods.map(({ name, startedAt, completedAt, phases }) => (
    <Stack key={name} gap={4} mb={4}>
      <Group justify="space-between">
        <Text size="sm" fw={500}>
          {name}
        </Text>
        <Aside>
          {clockTime(startedAt)} – {completedAt ? clockTime(completedAt) : "not finished"}
        </Aside>
      </Group>
      <Stack gap={0} pl="md">
        <Periods periods={phases} />
      </Stack>
    </Stack>
  ));
}
