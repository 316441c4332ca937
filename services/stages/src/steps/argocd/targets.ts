// Selects the Applications that a step acts on.
import type { Change, Reader } from "@slipway/cluster";
import { sameJson } from "@slipway/kube";
import { Application, formatSelector, keyOf, type LabelSelector, selects } from "@slipway/resources";
import { z } from "zod";
import { isRefreshing } from "../../clients/argo-cd/refresh.ts";

export const ARGOCD_TIMEOUT_MS = 300_000;

export interface ApplicationTarget {
  readonly namespace: string;
  readonly name?: string | undefined;
  readonly selector?: LabelSelector | undefined;
}

const requirement = z
  .strictObject({
    key: z.string().min(1),
    operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]),
    values: z.array(z.string()).optional(),
  })
  .refine(
    ({ operator, values = [] }) => operator.endsWith("In") === values.length > 0,
    "In and NotIn take values, and the others none",
  );

const selector = z
  .strictObject({
    matchLabels: z.record(z.string(), z.string()).optional(),
    matchExpressions: z.array(requirement).optional(),
  })
  .refine((given) => formatSelector(given) !== "", "must not be empty");

export const targetFields = {
  name: z.string().min(1).optional(),
  selector: selector.optional(),
  namespace: z.string().optional(),
};

export const ONE_WAY = 'needs exactly one of "name" and "selector"';

export function isNamedOneWay({ name, selector }: Omit<ApplicationTarget, "namespace">): boolean {
  return (name === undefined) !== (selector === undefined);
}

/** In name order. Throws if there is none. */
export async function findApplications(
  { namespace, name, selector }: ApplicationTarget,
  reader: Reader,
): Promise<Application[]> {
  if (name !== undefined) {
    const application = await reader.get(Application, { namespace, name });
    if (application === undefined)
      throw new Error(`Application ${keyOf({ namespace, name })} does not exist`);
    return [application];
  }
  const found = await reader.list(Application, { namespace, selector });
  if (found.length === 0)
    throw new Error(`no Application in ${namespace} matches ${formatSelector(selector ?? {})}`);
  return found.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
}

/** Whether a step that waits for these Applications should look again. */
export function concernsStep(
  { before, after }: Change<Application>,
  targets: readonly ApplicationTarget[],
): boolean {
  const isTarget = (application: Application | undefined): boolean =>
    application !== undefined && targets.some((target) => matches(target, application));
  return (
    (isTarget(before) || isTarget(after)) &&
    !sameJson(before && progressOf(before), after && progressOf(after))
  );
}

function matches({ namespace, name, selector }: ApplicationTarget, { metadata }: Application): boolean {
  return (
    metadata.namespace === namespace &&
    (selector ? selects(selector, metadata.labels) : metadata.name === name)
  );
}

function progressOf(application: Application): unknown {
  const { metadata, operation, status } = application;
  const { phase, startedAt, finishedAt } = status?.operationState ?? {};
  return [
    metadata.labels,
    operation,
    phase,
    startedAt,
    finishedAt,
    status?.health?.status,
    status?.sync,
    status?.reconciledAt,
    isRefreshing(application),
  ];
}
