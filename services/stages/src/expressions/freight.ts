import {
  define,
  ExprError,
  type FunctionTable,
  parameters,
  Struct,
  toValue,
  types,
  type Value,
} from "@slipway/expr";
import type { FreightReference } from "@slipway/resources";
import { normalizeChartUrl, normalizeGitUrl } from "../model/freight-identity.ts";
import { CHART, COMMIT, IMAGE, ORIGIN, recordOf } from "./artifacts.ts";
import { expectName } from "./reads.ts";

const { anything, optional, text } = parameters;

/**
 * `commitFrom`, `imageFrom` and the like, over these pieces of Freight. `offers` says what the requested Warehouses subscribe to:
 * an artifact that two of them could supply is ambiguous even while only one has.
 */
export function freightFunctions(
  freight: readonly FreightReference[],
  offers: readonly FreightReference[] = [],
): FunctionTable {
  function find(
    what: string,
    from: Value | undefined,
    pick: (each: FreightReference) => Struct | undefined,
  ): Value {
    const wanted = from === undefined ? undefined : warehouseName(from);
    const suppliers = new Set([...freight, ...offers].filter(pick).map(({ origin }) => origin?.name ?? ""));
    if (wanted === undefined && suppliers.size > 1) {
      throw new ExprError(
        `${what} could come from the Warehouses ${[...suppliers].sort().join(" and ")}: choose one with warehouse(NAME)`,
      );
    }
    const searched = freight.filter(({ origin }) => wanted === undefined || origin?.name === wanted);
    return searched.map(pick).find((found) => found !== undefined) ?? null;
  }

  return {
    warehouse: define([text], types.ANY, ([name]) =>
      recordOf(ORIGIN, { kind: "Warehouse", name: expectName(name) }),
    ),

    commitFrom: define([text, optional(anything)], types.ANY, ([url, from]) =>
      find(url, from, ({ commits }) => {
        const commit = commits?.find(({ repoURL = "" }) => normalizeGitUrl(repoURL) === normalizeGitUrl(url));
        return commit && recordOf(COMMIT, commit);
      }),
    ),

    imageFrom: define([text, optional(anything)], types.ANY, ([url, from]) =>
      find(url, from, ({ images }) => {
        const image = images?.find(({ repoURL }) => repoURL === url);
        return image && recordOf(IMAGE, image);
      }),
    ),

    chartFrom: define([text, optional(anything), optional(anything)], types.ANY, ([url, second, third]) => {
      const [wanted, from] = typeof second === "string" ? [second, third] : ["", second];
      return find(`${url} ${wanted}`.trim(), from, ({ charts }) => {
        const chart = charts?.find(
          ({ repoURL = "", name = "" }) =>
            name === wanted && normalizeChartUrl(repoURL) === normalizeChartUrl(url),
        );
        return chart && recordOf(CHART, chart);
      });
    }),

    artifactFrom: define([text, optional(anything)], types.ANY, ([subscription, from]) =>
      find(subscription, from, ({ artifacts }) => {
        const artifact = artifacts?.find(({ subscriptionName }) => subscriptionName === subscription);
        if (artifact === undefined) return undefined;
        return new Struct({
          ArtifactType: artifact.artifactType ?? "",
          SubscriptionName: subscription,
          Version: artifact.version ?? "",
          Metadata: toValue(artifact.metadata ?? {}),
        });
      }),
    ),
  };
}

function warehouseName(origin: Value): string {
  const name = origin instanceof Struct && origin.fields.has("Kind") ? origin.fields.get("Name") : undefined;
  if (typeof name !== "string") throw new ExprError("expected an origin, such as warehouse(NAME)");
  return name;
}
