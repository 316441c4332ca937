import { evenIfSetAside, type Reader } from "@slipway/cluster";
import { Freight, isDeleting, namespaceOf, Promotion, type Ref, refOf, Stage } from "@slipway/resources";
import type { Confirmation, ObservePass } from "@slipway/runtime";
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
  /** The one that had the Stage's last turn. It is read only to start an automatic Promotion. */
  readonly previous?: Promotion | undefined;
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
  const previous = previousOf(promotion, stage);
  return {
    ...observed,
    freight: await freightFor(promotion, stage, reader, context),
    observedStage: isRechecked ? await observeStage(stage, context.cluster, context) : undefined,
    previous: previous && (await evenIfSetAside(reader.get(Promotion, previous))),
  };
}

function previousOf(promotion: Promotion, stage: Stage | undefined): Ref | undefined {
  const name = stage?.status?.lastPromotion?.name;
  const isStarting = promotion.status?.phase === "Pending" && isAutomatic(promotion);
  return isStarting && name ? { namespace: namespaceOf(promotion), name } : undefined;
}

async function freightFor(
  { spec }: Promotion,
  stage: Stage,
  reader: Reader,
  context: StagesContext,
): Promise<Freight[]> {
  const namespace = namespaceOf(stage);
  // It asks for the very newest that is available, which the cache may not know.
  if (!spec.freight) return reader.list(Freight, { namespace });
  const freight = await reader.get(Freight, { namespace, name: spec.freight });
  if (freight === undefined) return [];
  const request = requestFor(stage, freight.origin);
  const others = request ? contenders(stage, request, context, Date.now()) : [];
  return [freight, ...others.filter(({ metadata }) => metadata.name !== spec.freight)];
}

/** The Promotion is always read: the cache may move on to Running meanwhile, and a step has no precondition. */
export function confirmationOf({ promotion, stage }: Observed): Confirmation {
  if (promotion === undefined) return { objects: [] };
  const { metadata, spec } = promotion;
  const { namespace } = metadata;
  const previous = previousOf(promotion, stage);
  const objects = [
    [Promotion, metadata],
    [Stage, { namespace, name: spec.stage }],
    ...(previous ? [[Promotion, previous] as const] : []),
  ] as const;
  if (!needsFreight(promotion)) return { objects };
  return spec.freight
    ? { objects: [...objects, [Freight, { namespace, name: spec.freight }]] }
    : { objects, kinds: [Freight] };
}

function needsFreight(promotion: Promotion): boolean {
  return (promotion.status?.phase || "Pending") === "Pending" && !abortRequestOf(promotion);
}
