import type { Reader } from "@slipway/cluster";
import { Freight, isDeleting, namespaceOf, type Origin, Promotion, refOf, Stage } from "@slipway/resources";
import type { Confirmation, ObservePass } from "@slipway/runtime";
import { listSelectively } from "../../clients/kubernetes/list-selectively.ts";
import type { StagesContext } from "../../context.ts";
import { isInShard } from "../../model/shard.ts";
import { requestFor } from "../stages/availability.ts";
import { observeStage } from "../stages/observe.ts";
import type { Observed as ObservedStage } from "../stages/observed.ts";
import { contenders } from "../stages/read-freight.ts";
import { abortRequestOf } from "./abort.ts";
import { isAutomatic } from "./overtaken.ts";
import { isFinished } from "./phase.ts";
import type { Session } from "./session.ts";

export interface Observed {
  /** Absent once it has finished or is being deleted. */
  readonly promotion?: Promotion;
  readonly stage?: Stage | undefined;
  readonly isInShard?: boolean;
  readonly isFresh?: boolean;
  /** Its Freight, and what auto-promotion would choose instead. It is read only until the Promotion starts. */
  readonly freight?: readonly Freight[];
  /** What the Stage's own pass would see. It is read only to admit an automatic Promotion. */
  readonly observedStage?: ObservedStage | undefined;
  /** What this replica remembers under the Promotion's key. */
  readonly session: Pick<Session, "uid" | "dueAt" | "applicationChanged"> | undefined;
  /** The message of a `TerminalError` earlier in this pass. */
  readonly terminalError?: string;
}

export async function observe(
  { key, reader, isFresh }: ObservePass<unknown>,
  sessions: Map<string, Session>,
  context: StagesContext,
): Promise<Observed> {
  const promotion = await reader.get(Promotion, refOf(key));
  const session = sessions.get(key);
  if (promotion === undefined || isFinished(promotion) || isDeleting(promotion)) return { session };

  const namespace = namespaceOf(promotion);
  const stage = await reader.get(Stage, { namespace, name: promotion.spec.stage });
  const observed = {
    promotion,
    stage,
    session,
    isInShard: isInShard(stage ?? promotion, context.scope),
    isFresh: isFresh(),
  };
  if (!stage || !observed.isInShard || !observed.isFresh || !needsFreight(promotion)) return observed;
  const isRechecked = !promotion.status?.phase && isAutomatic(promotion);
  return {
    ...observed,
    freight: await freightFor(promotion, stage, reader, context),
    observedStage: isRechecked ? await observeStage(stage, context.cluster, context) : undefined,
  };
}

async function freightFor(
  { spec }: Promotion,
  stage: Stage,
  reader: Reader,
  context: StagesContext,
): Promise<Freight[]> {
  const namespace = namespaceOf(stage);
  if (!spec.freight) return spec.origin ? freightFrom(spec.origin, stage, reader, context) : [];
  const freight = await reader.get(Freight, { namespace, name: spec.freight });
  if (freight === undefined) return [];
  const request = requestFor(stage, freight.origin);
  const others = request ? contenders(stage, request, context, Date.now()) : [];
  return [freight, ...others.filter(({ metadata }) => metadata.name !== spec.freight)];
}

/** A Promotion that names only an origin asks for the very newest that is available, which the cache may not know. */
function freightFrom(
  origin: Origin,
  stage: Stage,
  reader: Reader,
  context: StagesContext,
): Promise<Freight[]> {
  const request = requestFor(stage, origin);
  // From another source, any Freight can become available by a change to its status.
  const newest = request?.sources.direct ? contenders(stage, request, context, Date.now()) : undefined;
  const isDeciding = (each: Freight): boolean =>
    newest?.some(({ metadata }) => metadata.name === each.metadata.name) ?? true;
  return listSelectively(Freight, { namespace: namespaceOf(stage), isDeciding }, reader, context);
}

/** The Promotion is always read: the cache may move on to Running meanwhile, and a step has no precondition. */
export function confirmationOf({ promotion }: Observed): Confirmation {
  if (promotion === undefined) return { objects: [] };
  const { metadata, spec } = promotion;
  const { namespace } = metadata;
  const objects = [
    [Promotion, metadata],
    [Stage, { namespace, name: spec.stage }],
  ] as const;
  if (!needsFreight(promotion)) return { objects };
  return spec.freight
    ? { objects: [...objects, [Freight, { namespace, name: spec.freight }]] }
    : { objects, kinds: [Freight] };
}

function needsFreight(promotion: Promotion): boolean {
  return (promotion.status?.phase || "Pending") === "Pending" && !abortRequestOf(promotion);
}
