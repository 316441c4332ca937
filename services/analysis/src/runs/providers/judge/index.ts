import { JUDGE_PLUGIN } from "../../../templates/metric.ts";
import type { ServerSurroundings } from "../../provider-kit/prometheus-client.ts";
import type { Provider } from "../../provider-kit/provider.ts";
import { settingsOf } from "../../provider-kit/parse.ts";
import { readAspects } from "./blocks.ts";
import { judgeSettings } from "./settings.ts";
import { verdictOn } from "./result.ts";

const BLOCKS_A_LOOK = 2;
/** In a running measurement's metadata: its phase if it were ended now. */
const SO_FAR = "soFar";

/** One measurement is a whole trial. Each look reads it from its start, so there is nothing to lose in a restart. */
export function judge(config: unknown, surroundings: ServerSurroundings): Provider {
  return {
    async measure({ now, since, signal }) {
      const settings = settingsOf(JUDGE_PLUGIN, judgeSettings, config);
      const { block, duration, minRequests } = settings;
      const start = Math.floor(since / 1000);
      const plannedBlocks = Math.ceil(duration / block);
      const blocks = Math.min(Math.floor((now - start * 1000) / block), plannedBlocks);
      const resumeAt = start * 1000 + Math.min(blocks + BLOCKS_A_LOOK, plannedBlocks) * block;
      if (blocks < 1) return { phase: "Running", message: "waiting for the first requests", resumeAt };

      const aspects = await readAspects(settings, { start, blocks }, surroundings, signal);
      const { phase, message, ratio } = verdictOn(aspects, { plannedBlocks, minRequests });
      const said = { message, ...(ratio !== undefined && { value: ratio.toFixed(2) }) };
      if (phase === "Failed" || blocks === plannedBlocks) return { ...said, phase };
      return { ...said, phase: "Running", metadata: { [SO_FAR]: phase }, resumeAt };
    },

    tracker: {
      follow: () => Promise.resolve(undefined),
      stop: ({ metadata, message = "", value = "" }) =>
        Promise.resolve({
          phase: metadata?.[SO_FAR] === "Successful" ? "Successful" : "Inconclusive",
          message: `Metric Terminated: ${message}`,
          value,
        }),
      prune: () => Promise.resolve(),
    },
  };
}
