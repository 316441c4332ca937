import type { WantedService } from "@slipway/api/traffic";
import type { Reader } from "@slipway/cluster";
import { type MergePatch, mergePatch } from "@slipway/kube";
import type { Service } from "@slipway/resources";
import { type Pacing, planSwitch, type SwitchPlan } from "@slipway/routers";
import { pin, selectedHash } from "./selectors.ts";

/** The patch for a Service. The wait for its load balancer starts in the same write that switches its selector. */
export async function pinAndWait(
  service: Service,
  rollout: string,
  { podTemplateHash: to, verifyTargets }: WantedService,
  reader: Reader,
  pacing: Pacing | undefined,
): Promise<{ readonly change: MergePatch | undefined; readonly waiting: SwitchPlan }> {
  const pinned = pin(service, rollout, to);
  if (!verifyTargets || pacing === undefined) return { change: pinned, waiting: {} };
  const isSwitching = to !== "" && to !== selectedHash(service);
  const waiting = await planSwitch({ service, rollout, isSwitching }, reader, pacing);
  const { annotations: before = {} } = service.metadata;
  const annotations = mergePatch(before, { ...before, ...waiting.annotations });
  if (annotations === undefined) return { change: pinned, waiting };
  const { metadata } = (pinned ?? {}) as { metadata?: { annotations: object } };
  return {
    change: { ...pinned, metadata: { annotations: { ...metadata?.annotations, ...annotations } } },
    waiting,
  };
}
