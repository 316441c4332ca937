import { Badge, Code, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import type { AnalysisRun, Metric } from "@slipway/api/analysis";
import type { ReactNode } from "react";
import { CartesianGrid, Line, LineChart, ReferenceLine, Tooltip, XAxis, YAxis } from "recharts";
import { Aside, Panel } from "../parts/frames.tsx";
import { styleOf, State } from "../parts/state.tsx";
import { clockTime } from "../parts/time.ts";
import { type Point, type Series, seriesOf } from "./series.ts";

const MAX_RUNS = 4;
const DIM = "var(--mantine-color-dimmed)";
const AXIS = { tick: { fill: DIM, fontSize: 11 }, tickLine: false, axisLine: false };
const TIP = {
  background: "var(--mantine-color-body)",
  border: "1px solid var(--mantine-color-default-border)",
  borderRadius: 8,
  fontSize: 12,
};
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** `runs` are newest first. */
export function Measurements({ runs }: { runs: readonly AnalysisRun[] }): ReactNode {
  const metrics = runs.slice(0, MAX_RUNS).flatMap((run) => run.metrics.map((metric) => ({ run, metric })));
  return (
    <Panel title="Measurements">
      <SimpleGrid cols={{ base: 1, lg: Math.min(metrics.length, 2) }} spacing="lg">
        {metrics.map(({ run, metric }) => (
          <MetricCard key={`${run.name}/${metric.name}`} run={run} metric={metric} />
        ))}
      </SimpleGrid>
    </Panel>
  );
}

function MetricCard({ run, metric }: { run: AnalysisRun; metric: Metric }): ReactNode {
  const { name, phase, dryRun, successCondition, failureCondition, measurements } = metric;
  const series = seriesOf(metric);
  const last = measurements.findLast(({ value, message }) => value || message);
  const isLastDrawn = last?.finishedAt?.getTime() === series.points.at(-1)?.time;
  return (
    <Stack gap={6} miw={0}>
      <Group gap="xs">
        <Text size="sm" fw={600}>
          {name}
        </Text>
        <State state={phase} size="sm" />
        {dryRun && (
          <Badge color="gray" size="sm">
            dry run
          </Badge>
        )}
        <Text size="xs" c="dimmed" ml="auto">
          {run.name}
        </Text>
      </Group>
      {series.points.length > 0 && <Chart name={name} {...series} />}
      {last === undefined && <Aside>Nothing has been measured yet.</Aside>}
      {last && !isLastDrawn && (
        <Aside>
          Latest ({last.phase}): {last.message || last.value}
        </Aside>
      )}
      {successCondition && (
        <Aside>
          Passes if <Code>{successCondition}</Code>
        </Aside>
      )}
      {failureCondition && (
        <Aside>
          Fails if <Code>{failureCondition}</Code>
        </Aside>
      )}
    </Stack>
  );
}

function Chart({ name, points, limits }: Series & { name: string }): ReactNode {
  const values = [...points, ...limits].map(({ value }) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = (high - low || Math.abs(high) || 1) * 0.2;
  return (
    <LineChart
      responsive
      width="100%"
      height={170}
      data={points}
      title={`Measurements of ${name}`}
      margin={{ top: 8, right: 8 }}
    >
      <CartesianGrid vertical={false} stroke="var(--mantine-color-default-border)" strokeOpacity={0.5} />
      <XAxis
        {...AXIS}
        dataKey="time"
        type="number"
        domain={["dataMin", "dataMax"]}
        ticks={[...new Set(points.map(({ time }) => time))]}
        tickFormatter={clockTime}
        padding={{ left: 32, right: 32 }}
      />
      <YAxis
        {...AXIS}
        width={48}
        domain={[low - margin, high + margin]}
        ticks={[...new Set([low, (low + high) / 2, high])]}
        tickFormatter={(value: number) => SHORT.format(value)}
      />
      <Tooltip
        contentStyle={TIP}
        labelFormatter={(time) => clockTime(Number(time))}
        isAnimationActive={false}
      />
      {limits.map(({ value, label }) => (
        <ReferenceLine
          key={label}
          y={value}
          stroke="var(--mantine-color-orange-filled)"
          strokeDasharray="5 4"
          label={{ value: label, position: "insideBottomRight", fill: DIM, fontSize: 11 }}
        />
      ))}
      <Line
        dataKey="value"
        name={name}
        stroke="var(--mantine-color-indigo-4)"
        strokeWidth={2}
        isAnimationActive={false}
        dot={Dot}
      />
    </LineChart>
  );
}

function Dot({
  cx,
  cy,
  payload,
}: {
  cx?: number | undefined;
  cy?: number | undefined;
  payload?: Point;
}): ReactNode {
  return (
    <circle
      cx={cx}
      cy={cy}
      r={4.5}
      fill={`var(--mantine-color-${styleOf(payload?.phase ?? "").colour}-filled)`}
    />
  );
}
