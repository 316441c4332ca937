import { sleep } from "@slipway/async";
import { type KubeClient, unlessNotFound } from "@slipway/kube";
import {
  AnalysisRun,
  Experiment,
  INSTANCE_ID_LABEL,
  isCompleted,
  isControlledBy,
  isOfKind,
  KARGO,
  type Kind,
  type KubeObject,
  namespaceOf,
  Promotion,
  Rollout,
  Stage,
  Warehouse,
} from "@slipway/resources";
import { stringify } from "yaml";
import { contextNamespace } from "../kubeconfig.ts";
import { LIVE_FIELD } from "../lint/check.ts";
import { lineOf } from "../lint/report.ts";
import { isAwaitingRun, isFinished } from "./hand-back.ts";
import { describeHolder, holderOf } from "./holder.ts";
import { gatesOf } from "./incompatibilities.ts";
import { type Checks, findingsAbout } from "./preflight.ts";
import { runningReplica } from "./replicas.ts";
import { prepareForKargo, promotionsOf, resumeAutoPromotion } from "./return-stage.ts";
import { againOnConflict, type MigrationOptions, Steps, titleOf } from "./steps.ts";

export interface MigrateOptions extends MigrationOptions {
  readonly back?: boolean;
  readonly force?: boolean;
  readonly instanceId: string;
  readonly slipwayNamespace: string;
  readonly sharedNamespace: string;
}

/** An object that migrates with its owner, and the label that assigns it to a controller. */
interface Dependant {
  readonly kind: Kind;
  readonly object: KubeObject;
  readonly label: string;
}

const MIGRATABLE_KINDS: readonly Kind[] = [Rollout, Stage, Warehouse];
/** The instance id or shard that the object had. Empty for none. */
const MIGRATED_FROM = "slipway/migrated-from";
const RELABELLING = { maxRounds: 20, pauseMs: 500 };

export function migrate(
  { kind: kindName, name }: { kind: string; name: string },
  options: MigrateOptions,
  checks: Checks,
): Promise<void> {
  const kind = MIGRATABLE_KINDS.find((each) => each.kind === kindName);
  if (kind === undefined || name === "")
    throw new Error("give a rollout, a stage or a warehouse, with its name");
  const namespace = options.namespace || contextNamespace(process.env, options);

  return Steps.take(options, async (steps) => {
    const { client } = steps;
    const object = await client.get(kind, { namespace, name });
    if (object === undefined)
      throw new Error(`there is no ${kind.kind} "${name}" in namespace "${namespace}"`);
    const to = options.back ? formerHolderOf(object, options) : options.instanceId;
    if (holderOf(object) === to) {
      await steps.note(`${titleOf(object)} is with ${describeHolder(to)} already`);
    } else {
      requireIdle(object, options);
      if (options.back) requireNoGate(object, options);
      else await requirePreflight(object, steps, options, checks);
    }

    try {
      // Argo Rollouts sees only the runs that have its label, and would start again any that it did not find.
      const goesLast = options.back && kind === Rollout;
      if (goesLast) await relabelDependants(object, to, steps, options);
      // Once the owner has moved, no more objects are created under the old label.
      await againOnConflict(() => handOver(kind, object, to, steps, options));
      if (!(options.dryRun && goesLast)) await relabelDependants(object, to, steps, options);
    } finally {
      if (isOfKind<Stage>(object, Stage)) await resumeAutoPromotion(object, options.instanceId, steps);
    }
    await steps.note("", ...changeInGit(object, to));
  });
}

function requireIdle(object: KubeObject, { force }: MigrateOptions): void {
  if (force) return;
  const advice = "If its controller is gone, give --force";
  const promoting = isOfKind<Stage>(object, Stage) && object.status?.currentPromotion?.name;
  if (promoting)
    throw new Error(
      `the Promotion ${promoting} is under way, and its files cannot move; wait for it or abort it. ${advice}`,
    );
  if (isOfKind<Stage>(object, Stage) && isAwaitingRun(object))
    throw new Error(`its verification has no AnalysisRun yet; try again when it has. ${advice}`);
  // The next controller would mistake a step hash from another version for changed steps, and restart the update.
  const seen = isOfKind<Rollout>(object, Rollout) ? object.status?.observedGeneration : undefined;
  if (seen !== undefined && seen !== String(object.metadata.generation))
    throw new Error(`its controller has not yet seen its latest change; try again when it has. ${advice}`);
}

function requireNoGate(object: KubeObject, { force }: MigrateOptions): void {
  const gates = gatesOf(object);
  if (gates.length > 0 && !force)
    throw new Error(
      `only Slipway heeds ${gates.join(" and ")}, so the next controller would release at any time; remove that, or give --force`,
    );
}

async function requirePreflight(
  object: KubeObject,
  steps: Steps,
  options: MigrateOptions,
  checks: Checks,
): Promise<void> {
  for (const service of object.kind === Rollout.kind ? ["analysis", "traffic"] : ["stages"])
    if (
      (await runningReplica(steps.client, service, options.slipwayNamespace).catch(() => "unknown")) ===
      undefined
    )
      await steps.note(
        `warning: no replica of Slipway's ${service} service is at work in ${options.slipwayNamespace}`,
      );
  const findings = await findingsAbout(object, steps.client, options, checks);
  for (const finding of findings) await steps.note(lineOf({ ...finding, namespace: undefined }));
  // Another controller may report a spec that only Slipway can run.
  if (
    findings.some(({ severity, field }) => severity === "fault" && !(options.force && field === LIVE_FIELD))
  )
    throw new Error(`${titleOf(object)} is not moved, because of these faults`);
}

/** An object that was already migrated back is left as it is, so that an interrupted command can be run again. */
function formerHolderOf(object: KubeObject, { instanceId }: MigrateOptions): string {
  const holder = holderOf(object);
  return object.metadata.annotations?.[MIGRATED_FROM] ?? (holder === instanceId ? "" : holder);
}

/** The checks take a while, so the object is read again, and patched with that version as the precondition. */
async function handOver(
  kind: Kind,
  stale: KubeObject,
  to: string,
  steps: Steps,
  options: MigrateOptions,
): Promise<void> {
  const read = (await steps.client.get(kind, stale.metadata)) ?? stale;
  const from = holderOf(read);
  if (from !== to) requireIdle(read, options);
  const object = options.back && isOfKind<Stage>(read, Stage) ? await prepareForKargo(read, to, steps) : read;
  if (from === to) return;

  const isRollout = kind === Rollout;
  const metadata = {
    resourceVersion: object.metadata.resourceVersion,
    annotations: { [MIGRATED_FROM]: options.back ? null : from },
    labels: { [isRollout ? INSTANCE_ID_LABEL : KARGO.shard]: to || null },
  };
  await steps.change(`${titleOf(object)}: from ${describeHolder(from)} to ${describeHolder(to)}`, () =>
    steps.client.patch(kind, object.metadata, {
      metadata,
      ...(!isRollout && { spec: { shard: to || null } }),
    }),
  );
}

/** Lists them again until all have moved: a creation may be in flight, and a webhook that lags puts the old label back. */
async function relabelDependants(
  owner: KubeObject,
  to: string,
  steps: Steps,
  options: MigrateOptions,
): Promise<void> {
  for (let round = 1; round <= RELABELLING.maxRounds; round++) {
    const dependants = await dependantsOf(owner, steps.client, options);
    const behind = dependants.filter(({ object }) => holderOf(object) !== to);
    for (const { kind, object, label } of behind)
      await steps.change(`${titleOf(object)}: to ${describeHolder(to)}`, () =>
        steps.client
          .patch(kind, object.metadata, { metadata: { labels: { [label]: to || null } } })
          .catch(unlessNotFound),
      );
    if (options.dryRun || (round > 1 && behind.length === 0)) return;
    await sleep(RELABELLING.pauseMs, undefined);
  }
  throw new Error(`something keeps giving the objects of ${titleOf(owner)} their old label`);
}

/** Leaves out a Stage's verification run: a shard is not an instance id, and its current controller can finish it. */
async function dependantsOf(
  owner: KubeObject,
  client: KubeClient,
  { back }: MigrateOptions,
): Promise<Dependant[]> {
  const where = { namespace: namespaceOf(owner) };
  // Slipway reads a finished run whatever its label.
  const needed = <T extends AnalysisRun | Experiment>(kind: Kind<T>, objects: readonly T[]): Dependant[] =>
    objects
      .filter(({ status }) => back || !isCompleted(status?.phase))
      .map((object) => ({ kind, object, label: INSTANCE_ID_LABEL }));

  if (owner.kind === Rollout.kind) {
    const experiments = (await client.list(Experiment, where)).filter((each) => isControlledBy(each, owner));
    const runs = (await client.list(AnalysisRun, where)).filter((run) =>
      [owner, ...experiments].some((each) => isControlledBy(run, each)),
    );
    return [...needed(AnalysisRun, runs), ...needed(Experiment, experiments)];
  }
  if (!isOfKind<Stage>(owner, Stage)) return [];
  // Slipway reads a Stage's Promotions whatever their label. Kargo must see the finished ones, and before any that it runs.
  const promotions = await promotionsOf(owner, client);
  const moving = [
    ...(back ? promotions.filter(isFinished) : []),
    ...promotions.filter((each) => !isFinished(each)),
  ];
  return moving.map((object) => ({ kind: Promotion, object, label: KARGO.shard }));
}

function changeInGit(object: KubeObject, to: string): string[] {
  const isRollout = object.kind === Rollout.kind;
  const advice = `Make the same change to ${titleOf(object)} in git, or the next sync may undo it:`;
  if (to === "") return [advice, `  remove ${isRollout ? `the label ${INSTANCE_ID_LABEL}` : "spec.shard"}`];
  const change = isRollout ? { metadata: { labels: { [INSTANCE_ID_LABEL]: to } } } : { spec: { shard: to } };
  return [
    advice,
    ...stringify(change, { version: "1.1" })
      .trimEnd()
      .split("\n")
      .map((line) => `  ${line}`),
  ];
}
