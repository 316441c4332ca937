// The commands on Rollouts have the short names, so people type them for a Stage or for Freight too.
import type { Command } from "commander";
import { run } from "../action.ts";

const KINDS = {
  stage: /^stages?(?:\.kargo\.akuity\.io)?$/i,
  freight: /^freights?(?:\.kargo\.akuity\.io)?$/i,
  promotion: /^(?:promos?|promotions?)(?:\.kargo\.akuity\.io)?$/i,
  pipeline: /^(?:pipelines?|warehouses?|projects?)(?:\.kargo\.akuity\.io)?$/i,
};
/** NOT_FOUND and PERMISSION_DENIED, without loading gRPC. */
const NOT_A_ROLLOUT = new Set<unknown>([5, 7]);
const PROBE_MS = 4000;

type Verb = "get" | "list" | "status" | "promote";

/** The Stage in `stage/NAME` or `stage NAME`. */
export function stageIn(words: readonly string[]): string | undefined {
  const [kind = "", name, ...others] = words.flatMap((word) => word.split("/"));
  return KINDS.stage.test(kind) && others.length === 0 ? name : undefined;
}

/** What to type, if the first word is a kind of the pipeline. */
export function commandForKind(verb: Verb, words: readonly string[]): string | undefined {
  const [kind = "", ...names] = words.flatMap((word) => word.split("/"));
  if (KINDS.freight.test(kind) && verb !== "promote") return "slipway freight list";
  if (KINDS.promotion.test(kind))
    return names.length > 0 ? `slipway promotion get ${names[0]}` : "slipway promotion list";
  if (KINDS.stage.test(kind) && names.length > 0) return commandForStage(verb, names);
  if (verb === "promote") return KINDS.freight.test(kind) ? "slipway stage promote STAGE FREIGHT" : undefined;
  return KINDS.stage.test(kind) || KINDS.pipeline.test(kind) ? "slipway pipeline" : undefined;
}

function commandForStage(verb: Verb, names: readonly string[]): string {
  if (verb === "promote") return `slipway stage promote ${names.join(" ")}`;
  return verb === "status" ? `slipway status stage/${names[0]}` : "slipway pipeline";
}

/** Runs a command on Rollouts. If its words name no Rollout but fit the pipeline, the error says what to type. */
export async function pointingToStages(
  verb: Verb,
  words: readonly string[],
  command: Command,
  work: () => Promise<void>,
): Promise<void> {
  try {
    await work();
  } catch (cause) {
    const { name, cause: answer } = cause as Error & { cause?: { code?: unknown } };
    if (name === "CliError" && !NOT_A_ROLLOUT.has(answer?.code)) throw cause;
    const [first = ""] = words;
    const isAStage = (name === "CliError" || words.length > 1) && (await isStage(first, command));
    const meant = isAStage ? commandForStage(verb, words) : commandForKind(verb, words);
    if (meant === undefined) throw cause;
    const why = isAStage ? `"${first}" is a Stage, and ${verb} is for Rollouts` : `${verb} is for Rollouts`;
    throw new Error(`${why}. Run: ${meant}`, { cause });
  }
}

async function isStage(stage: string, command: Command): Promise<boolean> {
  let isFound = false;
  await run(command, async ({ stages, namespace: project }) => {
    const request = { project, stage, promotion: "", freight: "" };
    for await (const { release } of stages.watchRelease(request, { signal: AbortSignal.timeout(PROBE_MS) })) {
      isFound = release !== undefined;
      break;
    }
  }).catch(() => {});
  return isFound;
}
