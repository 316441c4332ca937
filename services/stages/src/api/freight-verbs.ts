import { failedPrecondition, invalidArgument } from "@slipway/api/errors";
import { required } from "@slipway/api/requests";
import { Freight, Promotion, Stage, Warehouse } from "@slipway/resources";
import { retryApiCall } from "../clients/kubernetes/retry.ts";
import type { StagesContext } from "../context.ts";
import { isInShard } from "../model/shard.ts";
import { aliasOf, freeAlias, isLabelValue } from "../model/alias.ts";
import { freightFor } from "../reconcilers/warehouses/newest.ts";
import { audit } from "./audit.ts";
import { called, freightCalled, freightThatCouldBe } from "./choose-freight.ts";
import { chosenContents, requireUnused } from "./freight-decisions.ts";
import { withImagesRead } from "./read-images.ts";
import { latest, type Methods, refTo } from "./requests.ts";
import { referenceView } from "./views.ts";

export function freightVerbs(context: StagesContext): Methods<"createFreight" | "deleteFreight"> {
  const { cluster, scope } = context;
  return {
    async createFreight({ project: namespace, warehouse: name, choices, alias: wanted }, call) {
      if (wanted && !isLabelValue(wanted))
        throw invalidArgument(
          `the alias "${wanted}" must be up to 63 letters, digits, dots, dashes and underscores`,
        );
      const warehouse = await latest(cluster, Warehouse, refTo(namespace, "warehouse", name));
      if (!isInShard(warehouse, scope))
        throw failedPrecondition(`Warehouse "${name}" is left to another controller`);

      const contents = await withImagesRead(
        chosenContents(warehouse, choices),
        warehouse,
        context,
        call.signal,
      );
      const all = await cluster.live.list(Freight, { namespace });
      const taken = new Set(all.map(aliasOf));
      const alias = wanted || freeAlias((each) => taken.has(each));
      const made = freightFor({ warehouse, freight: all, alias }, contents, Date.now());
      if (made.draft === undefined) return { freight: referenceView(made, all), created: false };
      if (taken.has(alias)) throw failedPrecondition(`other Freight has the alias "${alias}"`);

      const freight = await cluster.create(Freight, made.draft);
      audit(context, call, warehouse, `created Freight ${alias}`);
      return { freight: referenceView(made, [freight]), created: true };
    },

    async deleteFreight({ project: namespace, freight: name }, call) {
      const asked = { namespace, name: required("freight", name) };
      return retryApiCall(async () => {
        const freight = freightCalled(asked, await freightThatCouldBe(asked, cluster));
        await call.authorize({ verb: "delete", kind: Freight, namespace, name: freight.metadata.name });
        // In this order, Freight that moves from a Promotion into its Stage is seen in one of them.
        const promotions = await cluster.live.list(Promotion, { namespace });
        requireUnused(freight, await cluster.live.list(Stage, { namespace }), promotions);
        await cluster.delete(Freight, freight);

        const warehouse = await cluster.get(Warehouse, { namespace, name: freight.origin.name });
        const isNewest = warehouse?.status?.lastFreightID === freight.metadata.name;
        const message = `deleted Freight ${called(freight)}`;
        audit(context, call, warehouse ?? freight, message);
        const caveat = isNewest ? "; its Warehouse makes it again while these artifacts are the newest" : "";
        return { outcome: { changed: true, message: message + caveat } };
      }, call.signal);
    },
  };
}
