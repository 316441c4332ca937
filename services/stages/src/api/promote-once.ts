// A Promotion's name holds the time and the Freight, so two tries of one request would choose two names. The first try
// therefore reserves its name on the Stage, with a guarded write, and the API server lets only one try create that name.
import { hash } from "node:crypto";
import { invalidArgument } from "@slipway/api/errors";
import type { PromoteRequest } from "@slipway/api/stages";
import type { ClusterView } from "@slipway/cluster";
import { isAlreadyExists } from "@slipway/kube";
import { type Draft, Promotion, Stage } from "@slipway/resources";
import { ServerError, Status } from "nice-grpc";
import { z } from "zod";
import { retype } from "../expressions/retype.ts";
import { retryApiCall } from "../clients/kubernetes/retry.ts";
import { latest } from "./requests.ts";

/** On a Promotion: the digests of the request's id, as a label, and of what it asked for, as an annotation. */
const REQUEST_ID = "slipway/request-id";
const REQUEST_CONTENT = "slipway/request-content";
/** On a Stage. */
const RESERVATIONS = "slipway/promotion-requests";

const MAX_ID_LENGTH = 256;
const MAX_RESERVATIONS = 50;

const reservations = z
  .array(z.object({ id: z.string(), content: z.string(), name: z.string(), freight: z.string() }))
  .catch([]);

export interface Promoted {
  readonly promotion: Promotion;
  readonly isNew: boolean;
}

/** Drafts the Promotion, of the Freight given or else of what the request asks for. A refusal is thrown. */
type DraftPromotion = (stage: Stage, freight?: string) => Promise<Draft<Promotion>>;

/** Creates a Promotion for a request that has an id, or finds the one that an earlier try created. */
export async function promoteOnce(
  { project: namespace, stage: stageName, freight, warehouse, requestId = "" }: PromoteRequest,
  drafter: DraftPromotion,
  cluster: ClusterView,
  signal: AbortSignal,
): Promise<Promoted> {
  if (requestId.length > MAX_ID_LENGTH)
    throw invalidArgument(`request_id is longer than ${MAX_ID_LENGTH} characters`);
  const id = digest(requestId);
  const content = digest(JSON.stringify([stageName, freight, warehouse]));

  function repeated(promotion: Promotion): Promoted {
    if (promotion.metadata.annotations?.[REQUEST_CONTENT] !== content) throw reused();
    return { promotion, isNew: false };
  }

  return retryApiCall(async () => {
    // The Stage is read first, because a reservation is dropped once its Promotion exists.
    const stage = await latest(cluster, Stage, { namespace, name: stageName });
    const made = await promotionAskedBy(requestId, namespace, cluster);
    if (made) return repeated(made);

    const all = reservations.parse(retype(stage.metadata.annotations?.[RESERVATIONS] ?? ""));
    const reserved = all.find((each) => each.id === id);
    if (reserved && reserved.content !== content) throw reused();
    const draft = await drafter(stage, reserved?.freight);
    const name = reserved?.name ?? draft.metadata.name;
    if (reserved === undefined) {
      const open = all.filter((each) => !cluster.peekAt(Promotion, { namespace, name: each.name }));
      const kept = [...open, { id, content, name, freight: draft.spec.freight }].slice(-MAX_RESERVATIONS);
      await cluster.patch(Stage, stage, {
        metadata: { annotations: { [RESERVATIONS]: JSON.stringify(kept) } },
      });
    }

    const metadata = {
      ...draft.metadata,
      name,
      labels: { ...draft.metadata.labels, [REQUEST_ID]: id },
      annotations: { ...draft.metadata.annotations, [REQUEST_CONTENT]: content },
    };
    try {
      return { promotion: await cluster.create(Promotion, { ...draft, metadata }), isNew: true };
    } catch (error) {
      if (!isAlreadyExists(error)) throw error;
      return repeated(await latest(cluster, Promotion, { namespace, name }));
    }
  }, signal);
}

export async function promotionAskedBy(
  requestId: string,
  namespace: string,
  cluster: ClusterView,
): Promise<Promotion | undefined> {
  const selector = { matchLabels: { [REQUEST_ID]: digest(requestId) } };
  return (await cluster.live.list(Promotion, { namespace, selector }))[0];
}

function digest(text: string): string {
  return hash("sha256", text).slice(0, 32);
}

function reused(): ServerError {
  return new ServerError(
    Status.ALREADY_EXISTS,
    "this request_id has been used for another Stage, Freight or Warehouse",
  );
}
