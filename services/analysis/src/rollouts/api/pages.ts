import type { ListRolloutsRequest } from "@slipway/api/analysis";
import { invalidArgument } from "@slipway/api/errors";
import { keyOf, type KubeObject, type Ref, refOf } from "@slipway/resources";

const PAGE_SIZE = { standard: 500, most: 2000 };

/** A token names the last object sent, so any replica can go on from it, whatever has come or gone since. */
export function pageOf<T extends KubeObject>(
  objects: readonly T[],
  { pageSize, pageToken }: Pick<ListRolloutsRequest, "pageSize" | "pageToken">,
): { readonly items: T[]; readonly nextPageToken: string } {
  if (pageSize < 0) throw invalidArgument("page_size must not be negative");
  const after = pageToken === "" ? undefined : positionIn(pageToken);
  const rest = objects
    .filter(({ metadata }) => after === undefined || compare(metadata, after) > 0)
    .sort((a, b) => compare(a.metadata, b.metadata));

  const items = rest.slice(0, Math.min(pageSize || PAGE_SIZE.standard, PAGE_SIZE.most));
  const last = rest.length > items.length ? items.at(-1) : undefined;
  return { items, nextPageToken: last ? Buffer.from(keyOf(last.metadata)).toString("base64url") : "" };
}

function positionIn(token: string): Ref {
  const key = Buffer.from(token, "base64url").toString();
  if (!/^[a-z0-9-]+\/[a-z0-9.-]+$/.test(key))
    throw invalidArgument("page_token is not one that this API gave");
  return refOf(key);
}

function compare(a: Ref, b: Ref): number {
  const order = (x = "", y = ""): number => Number(x > y) - Number(x < y);
  return order(a.namespace, b.namespace) || order(a.name, b.name);
}
