import { type KubeClient, unlessNotFound } from "@slipway/kube";
import { ConfigMap, type Kind, type KubeObject, Namespace, Secret } from "@slipway/resources";
import { againOnConflict, findAll, placeOf, type Steps } from "./steps.ts";

const ServiceAccount: Kind = { ...ConfigMap, kind: "ServiceAccount", plural: "serviceaccounts" };

/** The kinds on which Kargo puts its finalizer, and Slipway does not. */
export const FINALIZED_BY_KARGO: readonly Kind[] = [ServiceAccount, Secret, ConfigMap, Namespace];

/** Tells whether nobody is left to remove this finalizer from this object. */
export type IsAbandoned = (finalizer: string, object: KubeObject) => boolean;

export async function removeFinalizers(
  kinds: readonly Kind[],
  isAbandoned: IsAbandoned,
  steps: Steps,
): Promise<void> {
  const isHeld = (object: KubeObject): boolean =>
    object.metadata.finalizers?.some((each) => isAbandoned(each, object)) ?? false;
  for (const kind of kinds)
    for (const object of await findAll(steps.client, kind, isHeld))
      await steps.change(`${placeOf(object)}: finalizer removed`, () =>
        againOnConflict(() => release(steps.client, kind, object, isAbandoned)),
      );
}

async function release(
  client: KubeClient,
  kind: Kind,
  { metadata }: KubeObject,
  isAbandoned: IsAbandoned,
): Promise<void> {
  const object = await client.get(kind, metadata);
  if (object === undefined) return;
  const { resourceVersion, finalizers = [] } = object.metadata;
  const patch = { resourceVersion, finalizers: finalizers.filter((each) => !isAbandoned(each, object)) };
  await client.patch(kind, metadata, { metadata: patch }).catch(unlessNotFound);
}
