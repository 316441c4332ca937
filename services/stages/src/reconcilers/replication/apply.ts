import { messageOf } from "@slipway/async";
import type { Write } from "@slipway/cluster/writes";
import { isAlreadyExists, type KubeClient } from "@slipway/kube";
import type { Pass } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import type { Comparisons } from "./observe.ts";
import type { Effect } from "./plan.ts";

export async function apply(
  { observed: { kind, shared, fingerprint }, changes, recheckAt }: Effect,
  { signal, log }: Pass,
  comparisons: Comparisons,
  { client, events }: StagesContext,
): Promise<void> {
  const errors = [...changes.errors];
  let hasWritten = false;
  for (const { source, write } of changes.writes) {
    try {
      await writeUncached(write, client, signal);
      hasWritten = true;
    } catch (error) {
      // One Project's quota or admission policy must not keep the others from their copies.
      signal.throwIfAborted();
      const where = (write.verb === "create" ? write.draft : write.object).metadata.namespace;
      const cause = isAlreadyExists(error) ? "it has its own object of that name" : messageOf(error);
      errors.push({ source, message: `cannot ${write.verb} it in the namespace ${where}: ${cause}` });
    }
  }

  const warnings = new Set<string>();
  for (const { source, message } of errors) {
    const warning = `${kind.kind} ${source} is not replicated: ${message}`;
    warnings.add(warning);
    if (comparisons.get(kind)?.warnings.has(warning)) continue;
    log.warn(warning);
    const object = shared.find(({ metadata }) => metadata.name === source);
    if (object) events.record(object, { type: "Warning", reason: "NotReplicated", message: warning });
  }
  comparisons.set(kind, { fingerprint, validUntil: hasWritten ? 0 : recheckAt, warnings });
}

/** Uses the client directly, so that no cache holds a Secret's content. A changed object is left for the next pass. */
async function writeUncached(write: Write, client: KubeClient, signal: AbortSignal): Promise<unknown> {
  if (write.verb === "create") return client.create(write.kind, write.draft, { signal });
  const { kind, object } = write;
  const { uid, resourceVersion } = object.metadata;
  if (write.verb === "delete")
    return client.delete(kind, object.metadata, { preconditions: { uid, resourceVersion } }, { signal });
  const metadata = { ...Object(write.patch["metadata"]), resourceVersion };
  return client.patch(kind, object.metadata, { ...write.patch, metadata }, { signal });
}
