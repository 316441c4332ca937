import type { Freeze, FrozenObject } from "./gen/slipway/freeze/v1/freeze.ts";
import { type KubeClient, unlessNotFound } from "@slipway/kube";
import { freezeOf, FROZEN_ANNOTATION, type Kind, type KubeObject, namespaceOf } from "@slipway/resources";
import type { Logger } from "pino";
import { invalidArgument } from "./errors.ts";

export interface FreezePorts<T extends KubeObject> {
  readonly kind: Kind<T>;
  readonly client: KubeClient;
  readonly log: Logger;
  readonly history: { request(object: KubeObject, actor: string, message: string): void };
  readonly isOurs: (object: T) => boolean;
}

interface Call {
  readonly caller: { readonly user: { readonly username: string } };
  readonly signal: AbortSignal;
}

const CONCURRENT_PATCHES = 16;

/** Marks or unmarks each object that matches. A call that fails halfway can simply be repeated. */
export async function setFreeze<T extends KubeObject>(
  freeze: Freeze | undefined,
  { kind, client, log, history, isOurs }: FreezePorts<T>,
  { caller, signal }: Call,
): Promise<{ objects: FrozenObject[] }> {
  if (freeze === undefined) throw invalidArgument("say what to freeze");
  const { namespace, labelSelector, frozen, reason } = freeze;

  const { username } = caller.user;
  const mark = frozen ? `${reason || "no reason given"} (${username})` : null;
  async function set(object: T): Promise<FrozenObject> {
    const foreign = frozen && !isOurs(object);
    const changed = !foreign && frozen !== (freezeOf(object) !== undefined);
    const patch = { metadata: { annotations: { [FROZEN_ANNOTATION]: mark } } };
    const marked =
      changed && (await client.patch(kind, object.metadata, patch, { signal }).catch(unlessNotFound));
    if (marked)
      history.request(marked, username, frozen ? `frozen: ${reason || "no reason given"}` : "thawed");
    return { namespace: namespaceOf(object), name: object.metadata.name, changed, foreign };
  }

  log.info(
    { user: username, namespace, labelSelector },
    `asked to ${frozen ? "freeze" : "thaw"} ${kind.plural}`,
  );
  const found =
    (await client
      .list(kind, { namespace: namespace || undefined, labelSelector, signal })
      .catch(unlessNotFound)) ?? [];
  const objects: FrozenObject[] = [];
  for (let from = 0; from < found.length; from += CONCURRENT_PATCHES)
    objects.push(...(await Promise.all(found.slice(from, from + CONCURRENT_PATCHES).map(set))));
  return { objects };
}
