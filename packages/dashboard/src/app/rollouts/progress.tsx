import { Group, Progress, Stack, Text, ThemeIcon } from "@mantine/core";
import type { Rollout } from "@slipway/api/analysis";
import type { ReactNode } from "react";
import { Aside, Panel } from "../parts/frames.tsx";
import { styleOf } from "../parts/state.tsx";

export function Traffic({ rollout: { setWeight, actualWeight } }: { rollout: Rollout }): ReactNode {
  // `maxTrafficWeight` can make the whole more than 100.
  const whole = Math.max(100, setWeight, actualWeight);
  return (
    <Panel title="Traffic to the new revision">
      <Stack gap="xs">
        {Object.entries({ Wanted: setWeight, Real: actualWeight }).map(([name, weight]) => (
          <div key={name}>
            <Group justify="space-between" mb={2}>
              <Aside>{name}</Aside>
              <Text size="sm" fw={600}>
                {weight}
                {whole === 100 && "%"}
              </Text>
            </Group>
            <Progress
              aria-label={name}
              value={(100 * weight) / whole}
              color={name === "Real" ? "indigo" : "indigo.3"}
              transitionDuration={300}
            />
          </div>
        ))}
      </Stack>
    </Panel>
  );
}

export function Steps({ rollout: { steps, currentStep, phase, aborted } }: { rollout: Rollout }): ReactNode {
  return (
    <Panel title="Steps">
      <Stack component="ol" gap={8} m={0} p={0}>
        {steps.map(({ kind, detail, waiver }, index) => {
          const [isDone, isCurrent] = [!aborted && index < currentStep, !aborted && index === currentStep];
          const ending = waiver ? "Waived" : "Succeeded";
          const { colour, glyph } = styleOf(isDone ? ending : isCurrent ? phase : "");
          return (
            <Group
              component="li"
              key={index}
              gap="xs"
              wrap="nowrap"
              aria-current={isCurrent ? "step" : undefined}
            >
              <ThemeIcon
                size={22}
                radius="xl"
                color={colour}
                variant={isCurrent ? "filled" : "light"}
                fz="xs"
                fw={600}
              >
                {isDone ? glyph : index + 1}
              </ThemeIcon>
              <Text size="sm" fw={isCurrent ? 700 : 400} style={{ whiteSpace: "nowrap" }}>
                {kind}
              </Text>
              <Aside>{detail || (kind === "pause" && "until promoted")}</Aside>
              {isDone && waiver && (
                <Text size="sm" c="orange.9">
                  waived ({waiver})
                </Text>
              )}
            </Group>
          );
        })}
      </Stack>
    </Panel>
  );
}
