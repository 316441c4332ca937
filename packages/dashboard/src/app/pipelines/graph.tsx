import { Group, Paper, Stack, Text, UnstyledButton } from "@mantine/core";
import type { Pipeline, Stage, Warehouse } from "@slipway/api/stages";
import type { CSSProperties, ReactNode } from "react";
import { State } from "../parts/state.tsx";
import { BOX, layOut } from "./layout.ts";
import { stateOf, titleOf, versionsOf } from "./words.ts";

interface GraphProps {
  readonly pipeline: Pipeline;
  readonly chosen: string | undefined;
  readonly onChoose: (stage: string) => void;
}

export function Graph({ pipeline, chosen, onChoose }: GraphProps): ReactNode {
  const { positions, edges, width, height } = layOut(pipeline);
  const placeOf = (id: string): CSSProperties => ({
    ...BOX,
    left: positions.get(id)?.x,
    top: positions.get(id)?.y,
  });
  return (
    <Paper component="section" aria-label="Pipeline" withBorder p="lg" style={{ overflowX: "auto" }}>
      <div style={{ position: "relative", width, height }}>
        <svg
          width={width}
          height={height}
          aria-hidden
          fill="none"
          stroke="var(--mantine-color-dimmed)"
          strokeWidth={1.5}
          strokeOpacity={0.7}
        >
          {edges.map(({ from, to }, index) => (
            <path
              key={index}
              d={`M${from.x} ${from.y} C${from.x + 36} ${from.y} ${to.x - 40} ${to.y} ${to.x - 2} ${to.y} m-6 -4 l6 4 l-6 4`}
            />
          ))}
        </svg>
        {pipeline.warehouses.map((warehouse) => (
          <div
            key={warehouse.name}
            className="node"
            style={{ ...placeOf(`warehouse/${warehouse.name}`), borderStyle: "dashed" }}
          >
            <WarehouseBox {...warehouse} />
          </div>
        ))}
        {pipeline.stages.map((stage) => (
          <UnstyledButton
            key={stage.name}
            className="node"
            aria-pressed={stage.name === chosen}
            onClick={() => onChoose(stage.name)}
            style={placeOf(`stage/${stage.name}`)}
          >
            <StageBox {...stage} />
          </UnstyledButton>
        ))}
      </div>
    </Paper>
  );
}

function WarehouseBox({ name, readiness, repositories }: Warehouse): ReactNode {
  const isDiscovering = ["Pending", "DiscoveryInProgress"].includes(readiness?.reason ?? "");
  return (
    <Box
      name={name}
      noun="Warehouse"
      state={readiness?.ready ? "Ready" : isDiscovering ? "Running" : "Error"}
    >
      {(readiness?.ready ? repositories : [readiness?.message]).slice(0, 2).map((line) => (
        <Text key={line} size="xs" c="dimmed" truncate title={line}>
          {line}
        </Text>
      ))}
    </Box>
  );
}

function StageBox(stage: Stage): ReactNode {
  const { name, freight, currentPromotion, controlFlow, autoPromotion } = stage;
  return (
    <Box
      name={name}
      noun={controlFlow ? "Stage, with no steps" : autoPromotion ? "Stage, promoted automatically" : "Stage"}
      state={stateOf(stage)}
    >
      {freight.map((each) => (
        <Text key={each.name} size="sm" truncate title={versionsOf(each.artifacts)}>
          {titleOf(each)}{" "}
          <Text span size="xs" c="dimmed">
            {versionsOf(each.artifacts)}
          </Text>
        </Text>
      ))}
      {currentPromotion?.freight && (
        <Text size="sm" c="blue" truncate>
          → {titleOf(currentPromotion.freight)}
        </Text>
      )}
    </Box>
  );
}

function Box({
  name,
  noun,
  state,
  children,
}: {
  name: string;
  noun: string;
  state: string;
  children: ReactNode;
}): ReactNode {
  return (
    <Stack gap={0} h="100%">
      <Group justify="space-between" wrap="nowrap" gap="xs">
        <Text fw={600} truncate>
          {name}
        </Text>
        <State state={state} size="sm" />
      </Group>
      <Text size="xs" c="dimmed" mb={6}>
        {noun}
      </Text>
      {children}
    </Stack>
  );
}
