import { findTool } from "@slipway/cluster/find-tool";
import { isConflict, type KubeClient, unlessNotFound } from "@slipway/kube";
import {
  ApplicationHealth,
  Freight,
  KARGO,
  KARGO_CONTROLLER,
  type Kind,
  type KubeObject,
  Namespace,
  Project,
  Stage,
} from "@slipway/resources";
import { admissionManifests } from "@slipway/install";
import { WRITTEN } from "../lint/cluster.ts";
import { incompatibilitiesOf } from "./incompatibilities.ts";
import { runningReplica } from "./replicas.ts";
import { type MigrationOptions, Steps, titleOf } from "./steps.ts";

export interface EjectOptions extends MigrationOptions {
  readonly instanceId: string;
}

const FINALIZED: readonly Kind[] = [Project, Stage, Freight, Namespace, ApplicationHealth];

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

    const hasKargo = (await findTool(client, KARGO_CONTROLLER)).everywhere !== undefined;
    if (hasKargo)
      await steps.note(`Kargo is installed, so ${KARGO.finalizer}, which is its own too, is left to it.`);
    const isOurs = (finalizer: string): boolean =>
      finalizer.startsWith("slipway/") || (finalizer === KARGO.finalizer && !hasKargo);
    for (const kind of FINALIZED)
      for (const object of await everything(client, kind))
        if (object.metadata.finalizers?.some(isOurs))
          await steps.change(`${placeOf(object)}: finalizer removed`, () =>
            release(client, kind, object, isOurs),
          );

    for (const kind of [...WRITTEN, Project])
      for (const object of await everything(client, kind))
        for (const reliance of incompatibilitiesOf(object, options.instanceId))
          await steps.note(`${placeOf(object)}: ${reliance}`);
  });
}

async function release(
  client: KubeClient,
  kind: Kind,
  { metadata }: KubeObject,
  isOurs: (finalizer: string) => boolean,
): Promise<void> {
  const finalizers = metadata.finalizers?.filter((each) => !isOurs(each));
  try {
    await client
      .patch(kind, metadata, { metadata: { resourceVersion: metadata.resourceVersion, finalizers } })
      .catch(unlessNotFound);
  } catch (error) {
    if (!isConflict(error)) throw error;
    const newer = await client.get(kind, metadata);
    if (newer) await release(client, kind, newer, isOurs);
  }
}

async function everything(client: KubeClient, kind: Kind): Promise<KubeObject[]> {
  return (await client.list(kind).catch(unlessNotFound)) ?? [];
}

function policyKind(apiVersion: string, kind: string): Kind {
  const [group = "", version = ""] = apiVersion.split("/");
  return { group, version, kind, plural: `${kind.toLowerCase().replace(/y$/, "ie")}s`, namespaced: false };
}

function placeOf(object: KubeObject): string {
  return [object.metadata.namespace, titleOf(object)].filter(Boolean).join(": ");
}
