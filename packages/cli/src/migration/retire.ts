import { findTool } from "@slipway/cluster/find-tool";
import {
  ARGO_ROLLOUTS,
  ConfigMap,
  isOfKind,
  KARGO,
  KARGO_CONTROLLER,
  type Kind,
  type KubeObject,
  Lease,
  type ReplacedTool,
  Rollout,
  Secret,
  Stage,
  Warehouse,
} from "@slipway/resources";
import { FINALIZED_BY_KARGO, removeFinalizers } from "./finalizers.ts";
import { describeHolder, holderOf } from "./holder.ts";
import { type Chart, keepNeeded } from "./keep.ts";
import { findAll, type MigrationOptions, placeOf, Steps } from "./steps.ts";

export interface RetireOptions extends MigrationOptions {
  readonly instanceId: string;
}

interface Retirable extends Omit<Chart, "name" | "group"> {
  readonly tool: ReplacedTool;
  /** The kinds that can be given to one of its controllers. */
  readonly assigned: readonly Kind[];
  /** The kinds on which it leaves a finalizer that Slipway would not remove. */
  readonly finalized: readonly Kind[];
}

/** By the name of the tool's chart. */
const RETIRABLE = {
  kargo: {
    tool: KARGO_CONTROLLER,
    settings: [],
    assigned: [Stage, Warehouse],
    finalized: FINALIZED_BY_KARGO,
  },
  "argo-rollouts": {
    tool: ARGO_ROLLOUTS,
    settings: [
      [ConfigMap, "argo-rollouts-notification-configmap"],
      [Secret, "argo-rollouts-notification-secret"],
    ],
    assigned: [Rollout],
    finalized: [],
  },
} satisfies Record<string, Retirable>;

export type ToolName = keyof typeof RETIRABLE;

/** It is run before the tool is uninstalled, and again afterwards: until then, the tool would put its finalizers back. */
export function retire(name: ToolName, options: RetireOptions): Promise<void> {
  const { tool, settings, assigned, finalized }: Retirable = RETIRABLE[name];
  return Steps.take(options, async (steps) => {
    await keepNeeded({ name, group: tool.reconciles.group, settings }, steps);

    const indicators = tool.indicators.filter(({ kind }) => kind !== Lease);
    const { everywhere } = await findTool(steps.client, { ...tool, indicators });
    if (everywhere === undefined) {
      await removeFinalizers(finalized, (finalizer) => finalizer === KARGO.finalizer, steps);
      await deleteLeases(tool, steps);
    }
    await requireAllMoved(assigned, everywhere !== undefined, steps, options);
    await steps.note(nextStep(tool, everywhere, options));
  });
}

/** `found` is the object that shows the tool to be installed. */
export function nextStep(
  tool: ReplacedTool,
  found: string | undefined,
  { dryRun }: MigrationOptions,
): string {
  if (found === undefined) return `${tool.name} is gone. Slipway handles whatever has no ${tool.labelNoun}.`;
  const advice = dryRun
    ? "Nothing was marked, so run this command without --dry-run before you uninstall it."
    : "Uninstall it now, and then run this command again.";
  return `${tool.name} is installed (${found}). ${advice}`;
}

/** Why an object would be left with no controller, or would lose its work. */
function strandingOf(object: KubeObject, isInstalled: boolean, instanceId: string): string | undefined {
  const holder = holderOf(object);
  if (holder === instanceId) return undefined;
  if (holder !== "") return `is with ${describeHolder(holder)}; run \`slipway migrate\``;
  const promoting = isInstalled && isOfKind<Stage>(object, Stage) && object.status?.currentPromotion?.name;
  return promoting ? `the Promotion ${promoting} is under way; wait for it or abort it` : undefined;
}

async function requireAllMoved(
  kinds: readonly Kind[],
  isInstalled: boolean,
  steps: Steps,
  { instanceId }: RetireOptions,
): Promise<void> {
  const objects = (await Promise.all(kinds.map((kind) => findAll(steps.client, kind)))).flat();
  const faults = objects.flatMap((object) => {
    const fault = strandingOf(object, isInstalled, instanceId);
    return fault ? [`${placeOf(object)}: ${fault}`] : [];
  });
  for (const fault of faults) await steps.note(fault);
  if (faults.length > 0) throw new Error("Slipway cannot take these objects over as they are");
}

/** No chart owns a leader's Lease, and Slipway stands back for it. */
async function deleteLeases(tool: ReplacedTool, steps: Steps): Promise<void> {
  for (const { fieldSelector = "" } of tool.indicators.filter(({ kind }) => kind === Lease))
    for (const lease of await steps.client.list(Lease, { fieldSelector })) {
      const { holderIdentity, renewTime = "", leaseDurationSeconds = 0 } = lease.spec;
      if (holderIdentity && Date.now() < Date.parse(renewTime) + leaseDurationSeconds * 1000)
        throw new Error(
          `${placeOf(lease)} is still held by ${holderIdentity}; try again ${leaseDurationSeconds} s after that has stopped`,
        );
      await steps.change(`${placeOf(lease)}: deleted`, () => steps.client.delete(Lease, lease.metadata));
    }
}
