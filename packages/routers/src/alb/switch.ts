// A blue-green Rollout names no Ingress. A TargetGroupBinding shows that a load balancer sends requests straight to the
// pods of its active Service, and so has to register new targets after each switch.
import type { Reader } from "@slipway/cluster";
import { type Kind, type KubeObject, namespaceOf, POD_HASH_LABEL, type Service } from "@slipway/resources";
import type { Progress } from "../router.ts";
import type { Pacing, Target } from "./aws.ts";
import { lackOfTargets, readyPodsOf } from "./targets.ts";
import { isPaced, judge, startedAt, waiting, waitOf } from "./waits.ts";

interface TargetGroupBinding extends KubeObject {
  readonly spec?: {
    readonly targetGroupARN?: string;
    readonly targetType?: string;
    readonly serviceRef?: { readonly name?: string };
  };
}

export const TargetGroupBinding: Kind<TargetGroupBinding> = {
  group: "elbv2.k8s.aws",
  version: "v1beta1",
  kind: "TargetGroupBinding",
  plural: "targetgroupbindings",
  namespaced: true,
};

export interface SwitchPlan extends Progress {
  /** To be written to the Service, along with any change of its selector. One that is undefined is removed. */
  readonly annotations?: Record<string, string | undefined>;
}

export async function planSwitch(
  { service, rollout, isSwitching }: { service: Service; rollout: string; isSwitching: boolean },
  reader: Reader,
  pacing: Pacing,
): Promise<SwitchPlan> {
  const stored = waitOf(service, rollout);
  if (stored === undefined && !isSwitching) return {};
  const { name } = service.metadata;
  const namespace = namespaceOf(service);
  const bindings = (isPaced(pacing) ? await reader.list(TargetGroupBinding, { namespace }) : []).filter(
    ({ spec }) => spec?.serviceRef?.name === name && spec.targetType === "ip",
  );
  const over = stored === undefined ? {} : { annotations: waiting(service, rollout, undefined) };
  if (bindings.length === 0) return over;
  if (stored === undefined || isSwitching)
    return { verified: false, annotations: waiting(service, rollout, startedAt(pacing, "targets")) };

  const hash = service.spec.selector?.[POD_HASH_LABEL] ?? "";
  const pods = pacing.aws && (await readyPodsOf(reader, service, hash));
  // A binding can name anybody's target group, so only the count of this Service's own pods in it is ever shown.
  const lackIn = (groups: readonly (readonly Target[])[]): string | undefined =>
    groups.map((targets) => lackOfTargets(name, { type: "ip", targets }, pods)).find(Boolean);
  const arns = bindings.flatMap(({ spec }) => spec?.targetGroupARN || []).toSorted();
  const reading =
    arns.length === 0 ? undefined : pacing.aws?.targets(namespace, arns, Date.parse(stored.since));
  const verdict = judge(stored, { reading, lackIn }, pacing);
  if (verdict.isOver) return over;
  const message = `has pods that its load balancer may not use yet: ${verdict.reason}`;
  return { verified: false, recheckAt: verdict.recheckAt, pending: { object: service, message } };
}
