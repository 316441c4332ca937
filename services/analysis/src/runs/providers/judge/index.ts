import { lintSettings } from "../../provider-kit/lint.ts";
import { settingsOf } from "../../provider-kit/parse.ts";
import { lintServer, queryPrometheus, type ServerSettings } from "../../provider-kit/prometheus-client.ts";
import type { MeasureRequest, Provider, ProviderContext } from "../../provider-kit/provider.ts";
import type { MeasureResponse } from "../../provider-kit/reply.ts";
import { compareVersions } from "./blocks.ts";
import { queryVersions } from "./queries.ts";
import { judgeSettings } from "./settings.ts";

const BLOCKS_PER_CHECK = 2;
/** In a running measurement's metadata: its phase if it were ended now. */
const SO_FAR = "soFar";

/**
 * Compares the canary with a baseline. One measurement lasts the whole duration. Each check reads Prometheus
 * from the start of it, so a restart loses nothing.
 */
export const judge: Provider = {
  key: "slipway/judge",
  measure,
  tracker: () => ({
    stop: ({ metadata, message = "", value = "" }) =>
      Promise.resolve({
        phase: metadata?.[SO_FAR] === "Successful" ? "Successful" : "Inconclusive",
        message: `Metric Terminated: ${message}`,
        value,
      }),
  }),
  lint: (config, at) => [
    ...lintSettings(judgeSettings, config, at),
    ...lintServer(config as ServerSettings, at),
  ],
  ignoresConditions: true,
  canBacktest: true,
  resumes: true,
};

async function measure(
  config: unknown,
  { now, since, exchange, offload }: MeasureRequest,
  context: ProviderContext,
): Promise<MeasureResponse> {
  const settings = settingsOf(judge.key, judgeSettings, config);
  const { block, duration, minRequests } = settings;
  const start = Math.floor(since / 1000);
  const plannedBlocks = Math.ceil(duration / block);
  const blocks = Math.min(Math.floor((now - start * 1000) / block), plannedBlocks);
  const resumeAt = start * 1000 + Math.min(blocks + BLOCKS_PER_CHECK, plannedBlocks) * block;
  if (blocks < 1) return { phase: "Running", message: "waiting for the first requests", resumeAt };

  const range = { start, step: block / 1000, blocks };
  const replies = await queryVersions(settings, range, (query) =>
    queryPrometheus(settings as ServerSettings, query, context, exchange),
  );
  const options = { plannedBlocks, minRequests };
  const { phase, message, ratio } = await offload(compareVersions, { replies, range, options });
  const summary = { message, ...(ratio !== undefined && { value: ratio.toFixed(2) }) };
  if (phase === "Failed" || blocks === plannedBlocks) return { ...summary, phase };
  return { ...summary, phase: "Running", metadata: { [SO_FAR]: phase }, resumeAt };
}
