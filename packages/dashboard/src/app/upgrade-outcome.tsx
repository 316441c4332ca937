import { Code, Group, Stack, Text } from "@mantine/core";
import type { KeptData, Outcome } from "@slipway/api/ibu";
import type { ReactNode } from "react";
import { Aside, Panel } from "./parts/frames.tsx";
import { State } from "./parts/state.tsx";
import { clockTime } from "./parts/time.ts";

const BADGES = new Map([
  ["Completed", { state: "Succeeded", label: "Completed" }],
  ["RolledBackAutomatically", { state: "Failed", label: "Rolled back" }],
  ["RolledBackOnRequest", { state: "Aborted", label: "Rolled back" }],
]);

export function LastUpgrade({ result, summary, endedAt }: Outcome): ReactNode {
  return (
    <Panel title="Last upgrade" aside={<Aside>{clockTime(endedAt)}</Aside>}>
      <Group gap="sm" wrap="nowrap" align="baseline">
        <State {...(BADGES.get(result) ?? { state: result })} />
        <Text size="sm">The upgrade {summary}</Text>
      </Group>
    </Panel>
  );
}

export function Kept({ all }: { all: readonly KeptData[] }): ReactNode {
  return (
    <Panel title="Kept data">
      <Stack>
        {all.map(({ name, path, reason, releaseCommand }) => (
          <Stack key={name} gap={4}>
            <Text size="sm">
              <Code>{path}</Code> on the node: {reason}.
            </Text>
            <Group gap="xs">
              <Code style={{ userSelect: "all" }}>{releaseCommand}</Code>
              <Aside>delete it for good</Aside>
            </Group>
          </Stack>
        ))}
      </Stack>
    </Panel>
  );
}
