import { messageOf } from "@slipway/async";
import type { Write } from "@slipway/cluster/writes";
import { isAlreadyExists, type KubeClient } from "@slipway/kube";
import {
  ConfigMap,
  isDeleting,
  KARGO,
  keyOf,
  type Kind,
  Namespace,
  Project,
  Secret,
} from "@slipway/resources";
import type { Controller, ControllerPass, Reconciled } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { isProjectNamespace } from "../projects/membership.ts";
import { asksForReplication, plan, type Replicable } from "./plan.ts";

/** Secrets and ConfigMaps are not watched, so that nothing of them is on the bus. */
const POLL_SOURCES_MS = 5000;
/** Listing the copies of every namespace costs more, so it waits this long unless a source or a Project changes. */
const RECHECK_COPIES_MS = 60_000;

/** What the last comparison of one kind saw. Losing it costs one more comparison. */
interface Compared {
  readonly inputs: string;
  readonly validUntil: number;
  /** Each is reported once, for as long as it lasts. */
  readonly warnings: ReadonlySet<string>;
}

/** Copies the shared Secrets and ConfigMaps that ask for it into every Project. Its one key is the shared namespace. */
export function replicationController({
  client,
  cluster,
  events,
  scope,
  settings,
}: StagesContext): Controller {
  const { sharedNamespace } = settings;
  const sharedKey = keyOf({ name: sharedNamespace });
  const compared = new Map<Kind, Compared>();

  async function reconcile(key: string, pass: ControllerPass): Promise<Reconciled> {
    if (key !== sharedKey || !scope.handlesUnlabelled) return {};
    const namespaces = await cluster.list(Namespace);
    const exists = namespaces.some(({ metadata }) => metadata.name === sharedNamespace);
    // With a wrong --shared-namespace, every copy that Kargo made would seem to have lost its source.
    if (!exists && compared.size === 0) return {};

    const named = new Set((await cluster.list(Project)).map(({ metadata }) => metadata.name));
    const projects = namespaces
      .filter((each) => isProjectNamespace(each) && !isDeleting(each))
      .map(({ metadata }) => metadata.name)
      .filter((name) => named.has(name) && name !== sharedNamespace);
    for (const kind of [Secret, ConfigMap]) await replicate(kind, projects.sort(), pass);
    return exists ? { wakeAt: Date.now() + POLL_SOURCES_MS } : {};
  }

  async function replicate(
    kind: Kind<Replicable>,
    projects: string[],
    { signal, log }: ControllerPass,
  ): Promise<void> {
    const shared = await client.list(kind, { namespace: sharedNamespace, signal });
    const relevant = shared.filter((each) => asksForReplication(each) || isDeleting(each));
    const versions = relevant.map(({ metadata }) => metadata.resourceVersion);
    const inputs = JSON.stringify(versions.length > 0 && [versions, projects]);
    const last = compared.get(kind);
    const now = Date.now();
    if (last?.inputs === inputs && now < last.validUntil) return;

    const labelled = await client.list(kind, { labelSelector: KARGO.replicatedFrom, signal });
    const { writes, refusals } = plan({ kind, shared, labelled, projects }, now);
    const problems = [...refusals];
    let hasWritten = false;
    for (const { source, write } of writes) {
      try {
        await apply(write, client, signal);
        hasWritten = true;
      } catch (error) {
        // One Project's quota or admission policy must not keep the others from their copies.
        signal.throwIfAborted();
        const where = (write.verb === "create" ? write.draft : write.object).metadata.namespace;
        const cause = isAlreadyExists(error) ? "it has its own object of that name" : messageOf(error);
        problems.push({ source, message: `cannot ${write.verb} it in the namespace ${where}: ${cause}` });
      }
    }

    const warnings = new Set<string>();
    for (const { source, message } of problems) {
      const warning = `${kind.kind} ${source} is not replicated: ${message}`;
      warnings.add(warning);
      if (last?.warnings.has(warning)) continue;
      log.warn(warning);
      const object = shared.find(({ metadata }) => metadata.name === source);
      if (object) events.record(object, { type: "Warning", reason: "NotReplicated", message: warning });
    }
    const isUnused = relevant.length === 0 && writes.length === 0;
    const validUntil = hasWritten ? now : isUnused ? Infinity : now + RECHECK_COPIES_MS;
    compared.set(kind, { inputs, validUntil, warnings });
  }

  return {
    kind: Namespace,
    dependsOn: [Namespace, Project],
    worksWithoutBus: false,
    concurrency: 1,
    forget: (key) => key === sharedKey && compared.clear(),
    watch(wake) {
      cluster.onChange(Namespace, () => wake(sharedKey));
      cluster.onChange(Project, ({ before }) => before ?? wake(sharedKey));
      scope.onChange(() => wake(sharedKey));
    },
    reconcile,
  };
}

/** Goes round the cluster's view, which would remember the content. A changed object is left for the next pass. */
async function apply(write: Write, client: KubeClient, signal: AbortSignal): Promise<unknown> {
  if (write.verb === "create") return client.create(write.kind, write.draft, { signal });
  const { kind, object } = write;
  const { uid, resourceVersion } = object.metadata;
  if (write.verb === "delete")
    return client.delete(kind, object.metadata, { preconditions: { uid, resourceVersion } }, { signal });
  const metadata = { ...Object(write.patch["metadata"]), resourceVersion };
  return client.patch(kind, object.metadata, { ...write.patch, metadata }, { signal });
}
