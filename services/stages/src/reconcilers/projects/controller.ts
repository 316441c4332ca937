import { write } from "@slipway/cluster/writes";
import { mergePatch } from "@slipway/kube";
import {
  isDeleting,
  keyOf,
  Namespace,
  namespaceOf,
  Project,
  refOf,
  Stage,
  Warehouse,
} from "@slipway/resources";
import type { Controller, ControllerPass, Reconciled } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { isHealthy, nextWrite, type Obstacle, obstacleIn, statusOf } from "./plan.ts";
import { ensureRoles } from "./roles.ts";

const RETRY_REFUSED_MS = 5000;
/** Roles are not watched. */
const RECHECK_ROLES_MS = 600_000;

export function projectController(context: StagesContext): Controller {
  const { cluster } = context;
  return {
    kind: Project,
    dependsOn: [Project, Namespace, Warehouse, Stage],
    worksWithoutBus: false,
    concurrency: 4,
    watch(wake) {
      cluster.onChange(Namespace, ({ object }) => wake(keyOf(object.metadata)));
      for (const kind of [Warehouse, Stage]) {
        cluster.onChange<Warehouse | Stage>(kind, ({ object, before, after }) => {
          if (!before || !after || isHealthy(before) !== isHealthy(after))
            wake(keyOf({ name: namespaceOf(object) }));
        });
      }
    },
    reconcile: (key, pass) => reconcile(refOf(key).name, pass, context),
  };
}

async function reconcile(
  name: string,
  { signal }: ControllerPass,
  context: StagesContext,
): Promise<Reconciled> {
  const { client, cluster, scope } = context;
  const cached = await cluster.get(Project, { name });
  if (cached === undefined || !scope.handlesUnlabelled) return {};

  // A namespace is never deleted, or left behind, on the word of a cache.
  const reader = isDeleting(cached) ? cluster.live : cluster;
  const [project, namespace] = await Promise.all([
    reader.get(Project, { name }),
    reader.get(Namespace, { name }),
  ]);
  if (project === undefined) return {};

  const next = nextWrite(project, namespace);
  let obstacle: Obstacle | undefined;
  if (next) {
    const refusal = await write(next, cluster, signal);
    if (refusal === undefined || refusal.reason === "taken") return {};
    obstacle = { reason: "NamespaceRefused", message: refusal.message };
  } else if (namespace === undefined || isDeleting(project)) {
    return {};
  } else {
    obstacle = obstacleIn(namespace) ?? (await ensureRoles(name, client, signal));
  }

  const [warehouses, stages] = await Promise.all([
    cluster.list(Warehouse, { namespace: name }),
    cluster.list(Stage, { namespace: name }),
  ]);
  const now = Date.now();
  const status = mergePatch(project.status, {
    ...project.status,
    ...statusOf({ project, obstacle, warehouses, stages }, now),
  });
  if (status) await cluster.patch(Project, project, { status }, { signal, subresource: "status" });
  return { wakeAt: now + (obstacle ? RETRY_REFUSED_MS : RECHECK_ROLES_MS) };
}
