import { type StandardCondition, timestamp } from "@slipway/resources";

export type Finding = Pick<StandardCondition, "type" | "status" | "reason" | "message">;

/** The conditions to store for these findings. A transition time moves only with its status. */
export function conditionsOf(
  findings: readonly Finding[],
  before: readonly StandardCondition[] | undefined,
  { generation, now }: { readonly generation: number | undefined; readonly now: number },
): StandardCondition[] {
  return findings.map((finding) => {
    const unchanged = before?.find(({ type, status }) => type === finding.type && status === finding.status);
    return {
      ...finding,
      lastTransitionTime: unchanged?.lastTransitionTime ?? timestamp(now),
      ...(generation !== undefined && { observedGeneration: generation }),
    };
  });
}
