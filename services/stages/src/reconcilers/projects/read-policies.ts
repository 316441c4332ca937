// Policies with patterns, and long lists of them, are read in a worker.
import type { Project, ProjectConfig, PromotionPolicy, Stage } from "@slipway/resources";
import type { StagesContext } from "../../context.ts";
import { limitMessage, offloadOnce } from "../../model/offload-once.ts";
import { isPattern } from "../../model/patterns.ts";
import { CHECK_POLICIES, CHOOSE_POLICY } from "./policy.ts";

type Context = Pick<StagesContext, "workers" | "signal">;

const MAX_INLINE_POLICIES = 200;

/** Policies that take too long to read are broken, and a broken policy says no. */
export async function readPolicy(
  stage: Stage,
  source: ProjectConfig | Project | undefined,
  context: Context,
): Promise<PromotionPolicy | undefined> {
  const policies = source?.spec?.promotionPolicies ?? [];
  const { name, labels = {} } = stage.metadata;
  const input = { stage: { name, labels }, policies };
  if (isCheap(policies)) return CHOOSE_POLICY.run(input);
  const version = JSON.stringify([source?.metadata.uid, source?.metadata.generation, labels]);
  return offloadOnce(CHOOSE_POLICY, input, { object: stage, version }, context).catch(
    (error: unknown) => void limitMessage(error),
  );
}

export async function readPolicyErrors(source: ProjectConfig | Project, context: Context): Promise<string[]> {
  const policies = source.spec?.promotionPolicies ?? [];
  if (isCheap(policies)) return CHECK_POLICIES.run(policies);
  const subject = { object: source, version: String(source.metadata.generation) };
  return offloadOnce(CHECK_POLICIES, policies, subject, context).catch((error: unknown) => [
    `spec.promotionPolicies: ${limitMessage(error)}`,
  ]);
}

function isCheap(policies: readonly PromotionPolicy[]): boolean {
  return (
    policies.length <= MAX_INLINE_POLICIES &&
    !policies.some(({ stageSelector }) => isPattern(stageSelector?.name ?? ""))
  );
}
