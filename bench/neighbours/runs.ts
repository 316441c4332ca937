// Loads that one team's AnalysisRuns make.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { AnalysisRun, type AnalysisRunSpec, type AnalysisRunStatus, type Metric } from "@slipway/resources";
import { until } from "../sandbox.ts";
import { createNamespaces, namesOf } from "../workloads.ts";
import type { Disturbance } from "./disturbance.ts";

interface RunLoad {
  readonly name: string;
  readonly metrics: number;
  /** What every metric is answered with. */
  readonly reply: unknown;
  readonly successCondition: string;
  readonly spec?: (names: readonly string[]) => Partial<AnalysisRunSpec>;
}

const rows = (count: number): object[] =>
  Array.from({ length: count }, (_, id) => ({ id, name: `item-${id}`, healthy: true }));

export const manyReplies = runLoad({
  name: "manyReplies",
  metrics: 200,
  reply: rows(210),
  successCondition: "len(result) > 0",
});

export const largeReplies = runLoad({
  name: "largeReplies",
  metrics: 10,
  reply: rows(78_000),
  successCondition: "len(result) > 0",
});

export const dryRunRules = runLoad({
  name: "dryRunRules",
  metrics: 500,
  reply: true,
  successCondition: "result == true",
  spec: (names) => ({ dryRun: names.map((name) => ({ metricName: `^${name}$` })) }),
});

export const heavyConditions = runLoad({
  name: "heavyConditions",
  metrics: 100,
  reply: Array.from({ length: 900 }, (_, index) => index),
  successCondition: "all(result, all(result, # >= 0))",
});

/** One run that measures each of its web metrics every second. */
function runLoad({ name, metrics, reply, successCondition, spec }: RunLoad): Disturbance {
  return {
    name,
    async prepare({ client }) {
      const ref = { namespace: name.toLowerCase(), name: "load" };
      const body = Buffer.from(JSON.stringify(reply));
      const server = createServer((_request, response) => response.end(body));
      await once(server.listen(0, "127.0.0.1"), "listening");
      await createNamespaces(client, [ref.namespace]);
      const web = { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
      const names = namesOf(metrics, "metric");
      const metricOf = (metric: string): Metric => ({
        name: metric,
        interval: "1s",
        successCondition,
        provider: { web },
      });
      const status = async (): Promise<AnalysisRunStatus | undefined> =>
        (await client.get(AnalysisRun, ref))?.status;

      return {
        async start() {
          const asked = once(server, "request");
          await client.create(AnalysisRun, {
            metadata: ref,
            spec: { metrics: names.map(metricOf), ...spec?.(names) },
          });
          await asked;
        },
        async stop() {
          const { phase, message, metricResults = [] } = (await status()) ?? {};
          const measurements = metricResults.reduce((sum, { successful = 0 }) => sum + successful, 0);
          if (phase !== "Running" || measurements === 0 || metricResults.some(({ error }) => error))
            throw new Error(`${name}: the run is ${phase} after ${measurements} measurements: ${message}`);
          await client.patch(AnalysisRun, ref, { spec: { terminate: true } });
          await until("the run ends", async () => (await status())?.completedAt !== undefined);
          await client.delete(AnalysisRun, ref);
          server.close().closeAllConnections();
          return { figures: { measurements } };
        },
      };
    },
  };
}
