import { Anchor, Group, Paper, SimpleGrid, Stack, Title } from "@mantine/core";
import type { WatchResourcesResponse } from "@slipway/api/gateway";
import { type ReactNode, useState } from "react";
import { useLive } from "../client/live.ts";
import { Aside, Loaded, matches, Search } from "../parts/frames.tsx";

export function Projects(): ReactNode {
  const live = useLive(
    "resources.watchResources",
    { group: "kargo.akuity.io", kind: "Project", namespace: "" },
    withChange,
  );
  const [query, setQuery] = useState("");
  return (
    <Stack>
      <Group justify="space-between">
        <Title order={1} size="h2">
          Pipelines
        </Title>
        <Search label="Search Projects" value={query} onChange={setQuery} />
      </Group>
      <Loaded live={live}>
        {(names) =>
          names.length === 0 ? (
            <Aside>There are no Projects.</Aside>
          ) : (
            <SimpleGrid cols={{ base: 1, sm: 2, lg: 4 }}>
              {names
                .filter((name) => matches(query, name))
                .map((name) => (
                  <Paper key={name} withBorder>
                    <Anchor href={`#/pipelines/${name}`} display="block" p="md" fw={600}>
                      {name}
                    </Anchor>
                  </Paper>
                ))}
            </SimpleGrid>
          )
        }
      </Loaded>
      {live.error && <Aside>To see one Project, give its name as the namespace, above.</Aside>}
    </Stack>
  );
}

function withChange(names: readonly string[] = [], { item }: WatchResourcesResponse): readonly string[] {
  if (item?.$case !== "event") return names;
  const { name, deleted } = item.value;
  return [...names.filter((each) => each !== name), ...(deleted ? [] : [name])].sort();
}
