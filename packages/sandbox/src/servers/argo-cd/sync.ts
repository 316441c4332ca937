import { messageOf } from "@slipway/async";
import type { Application, ApplicationResource } from "@slipway/resources";
import { type Destination, resourceOf } from "./destination.ts";
import type { Rendered, Target } from "./source.ts";

export interface Progress {
  readonly phase: "Running" | "Succeeded" | "Failed" | "Error";
  readonly message: string;
  readonly revisions?: readonly string[];
  readonly resources?: readonly ApplicationResource[];
}

/** Takes the Application's operation as far as it can go now. */
export async function sync(
  application: Application,
  target: Target,
  destination: Destination,
): Promise<Progress> {
  if (application.status?.operationState?.phase === "Terminating")
    return { phase: "Failed", message: "Operation terminated" };
  if ("error" in target) return { phase: "Error", message: `ComparisonError: ${target.error}` };
  const { revisions } = target;
  try {
    return { revisions, ...(await runTasks(application, target, destination)) };
  } catch (error) {
    return { revisions, phase: "Failed", message: messageOf(error) };
  }
}

async function runTasks(
  application: Application,
  target: Rendered,
  destination: Destination,
): Promise<Progress> {
  const { syncOptions, prune, resources: only } = application.operation?.sync ?? {};
  if (syncOptions?.includes("CreateNamespace=true")) {
    const metadata = { name: application.spec.destination?.namespace ?? "" };
    await destination.applyUntracked({ apiVersion: "v1", kind: "Namespace", metadata });
  }

  const resources: ApplicationResource[] = [];
  for (const hook of only ? [] : target.hooks) {
    if (application.status?.operationState?.syncResult === undefined) {
      await destination.delete(hook);
      await destination.applyUntracked(hook);
    }
    const result = await destination.hookResult(hook);
    resources.push({ ...resourceOf(hook), status: "Synced", hookType: "PreSync", ...result });
  }
  if (resources.some(({ hookPhase }) => hookPhase === "Running"))
    return { phase: "Running", message: "waiting for a hook", resources };
  // As in Argo CD, the message does not name the hook.
  if (resources.some(({ hookPhase }) => hookPhase === "Failed"))
    return {
      phase: "Failed",
      message: "one or more synchronization tasks completed unsuccessfully",
      resources,
    };

  const isIncluded = ({ kind, metadata }: Rendered["manifests"][number]): boolean =>
    only?.some((each) => each.kind === kind && each.name === metadata.name) ?? true;
  for (const extra of destination.besides(target.manifests).filter(isIncluded)) {
    if (prune) await destination.delete(extra);
    resources.push({ ...resourceOf(extra), status: prune ? "Pruned" : "PruneSkipped" });
  }
  for (const manifest of target.manifests.filter(isIncluded)) {
    await destination.apply(manifest);
    resources.push({ ...resourceOf(manifest), status: "Synced" });
  }
  return { phase: "Succeeded", message: "successfully synced (all tasks run)", resources };
}
