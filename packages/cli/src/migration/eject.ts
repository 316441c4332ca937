import { findTool, type ToolPresence } from "@slipway/cluster/find-tool";
import { admissionManifests } from "@slipway/install";
import {
  AnalysisRun,
  ApplicationHealth,
  Freight,
  INSTANCE_ID_LABEL,
  isCompleted,
  KARGO,
  KARGO_CONTROLLER,
  type Kind,
  namespaceOf,
  Project,
  Promotion,
  Stage,
} from "@slipway/resources";
import { WRITTEN } from "../lint/cluster.ts";
import { FINALIZED_BY_KARGO, type IsAbandoned, removeFinalizers } from "./finalizers.ts";
import { leftToRepair } from "./hand-back.ts";
import { holderOf } from "./holder.ts";
import { incompatibilitiesOf } from "./incompatibilities.ts";
import { runningReplica } from "./replicas.ts";
import { findAll, type MigrationOptions, placeOf, Steps, titleOf } from "./steps.ts";

export interface EjectOptions extends MigrationOptions {
  readonly instanceId: string;
}

const FINALIZED: readonly Kind[] = [Project, Stage, Freight, ApplicationHealth];

export function eject(options: EjectOptions): Promise<void> {
  return Steps.take(options, async (steps) => {
    const { client } = steps;
    const running = await runningReplica(client, "stages");
    if (running && !options.dryRun)
      throw new Error(
        `Slipway is still running (${running}), and would put its finalizers back; uninstall it first`,
      );

    // The policies go first, since they could refuse what follows.
    for (const { apiVersion, kind: name, metadata } of admissionManifests("").toReversed()) {
      const kind = policyKind(apiVersion, name);
      const found = await client.get(kind, metadata);
      if (found) await steps.change(`${titleOf(found)}: deleted`, () => client.delete(kind, metadata));
    }

    const kargo = await findTool(client, KARGO_CONTROLLER);
    if (kargo.everywhere)
      await steps.note(`Kargo is installed, so ${KARGO.finalizer} stays on the objects that Kargo handles.`);
    const kinds = [...FINALIZED, ...(kargo.everywhere ? [] : FINALIZED_BY_KARGO)];
    await removeFinalizers(kinds, abandonedBeside(kargo, options.instanceId), steps);
    await listReliances(steps, options);
  });
}

/** Slipway and Kargo share a finalizer's name. Kargo never removes it from Freight, or from a Stage of another shard. */
export function abandonedBeside(kargo: ToolPresence, instanceId: string): IsAbandoned {
  return (finalizer, object) => {
    if (finalizer !== KARGO.finalizer) return finalizer.startsWith("slipway/");
    const hasKargo = kargo.everywhere !== undefined || kargo.namespaces.has(namespaceOf(object));
    return !hasKargo || object.kind === Freight.kind || holderOf(object) === instanceId;
  };
}

async function listReliances(steps: Steps, { instanceId }: EjectOptions): Promise<void> {
  const { client } = steps;
  for (const kind of [...WRITTEN, Project])
    for (const object of await findAll(client, kind))
      for (const reliance of incompatibilitiesOf(object, instanceId))
        await steps.note(`${placeOf(object)}: ${reliance}`);

  const promotions = await findAll(client, Promotion);
  for (const stage of await findAll(client, Stage)) {
    const own = promotions.filter(
      (each) => namespaceOf(each) === namespaceOf(stage) && each.spec.stage === stage.metadata.name,
    );
    const fault = leftToRepair(stage, own, instanceId);
    if (fault) await steps.note(`${placeOf(stage)}: ${fault}; run \`slipway migrate --back\``);
  }

  const isOurVerification = (run: AnalysisRun): boolean =>
    holderOf(run) === instanceId && !isCompleted(run.status?.phase) && !!run.metadata.labels?.[KARGO.stage];
  for (const run of await findAll(client, AnalysisRun, isOurVerification))
    await steps.note(
      `${placeOf(run)}: its Stage waits for Slipway to finish it; let it end, or remove the label ${INSTANCE_ID_LABEL}`,
    );
}

function policyKind(apiVersion: string, kind: string): Kind {
  const [group = "", version = ""] = apiVersion.split("/");
  return { group, version, kind, plural: `${kind.toLowerCase().replace(/y$/, "ie")}s`, namespaced: false };
}
