// The entries in an operation's `info` by which Slipway recognises its own syncs, even after a restart.
import type { Reader } from "@slipway/cluster";
import {
  type Application,
  type ApplicationOperation,
  KARGO,
  Namespace,
  namespaceOf,
  type Promotion,
  type PromotionStep,
} from "@slipway/resources";

/** One `argocd-update` step of one Promotion. */
export interface Requester {
  readonly promotion: string;
  /** How many `argocd-update` steps of the Promotion come before this one. */
  readonly rank: number;
  /** Kargo's operations lack it, and so may one that was requested before Slipway was upgraded. */
  readonly identity?: Identity | undefined;
}

/** A Promotion's name can be used again, in another Project, or in another cluster that shares the Argo CD. */
interface Identity {
  readonly cluster: string;
  readonly project: string;
  readonly uid: string;
}

const RANK = "slipway/update-step";
const IDENTITY = "slipway/promotion-id";

export function updateStepsOf({ spec }: Promotion): PromotionStep[] {
  return spec.steps?.filter(({ uses }) => uses === "argocd-update") ?? [];
}

export async function clusterIdOf(reader: Reader): Promise<string> {
  return (await reader.get(Namespace, { name: "kube-system" }))?.metadata.uid ?? "";
}

export function requesterFor(promotion: Promotion, alias: string, cluster: string): Requester {
  const { name, uid } = promotion.metadata;
  const rank = updateStepsOf(promotion).findIndex(({ as }) => as === alias);
  return {
    promotion: name,
    rank: Math.max(rank, 0),
    identity: { cluster, project: namespaceOf(promotion), uid },
  };
}

export function infoFor({ promotion, rank, identity }: Requester): ApplicationOperation["info"] {
  return [
    { name: "Reason", value: reasonFor(promotion) },
    { name: KARGO.promotion, value: promotion },
    ...(identity
      ? [{ name: IDENTITY, value: `${identity.cluster}/${identity.project}/${identity.uid}` }]
      : []),
    ...(rank > 0 ? [{ name: RANK, value: String(rank) }] : []),
  ];
}

/** Who asked for the Application's pending operation, or else its latest, if a Promotion did. */
export function requesterOf(application: Application): Requester | undefined {
  const promotion = infoOf(application, KARGO.promotion);
  if (promotion === undefined) return undefined;
  const [cluster = "", project, uid] = infoOf(application, IDENTITY)?.split("/") ?? [];
  const identity = project && uid ? { cluster, project, uid } : undefined;
  return { promotion, rank: Number(infoOf(application, RANK) ?? 0), identity };
}

/** Kargo names its Promotions in the same way, but gives another reason. */
export function isRequestedBySlipway(application: Application): boolean {
  return infoOf(application, "Reason") === reasonFor(infoOf(application, KARGO.promotion) ?? "");
}

function reasonFor(promotion: string): string {
  return `Promotion ${promotion} asked for this sync`;
}

function infoOf({ operation, status }: Application, name: string): string | undefined {
  return (operation ?? status?.operationState?.operation)?.info?.find((each) => each.name === name)?.value;
}
