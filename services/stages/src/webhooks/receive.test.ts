import { Readable } from "node:stream";
import { expect, test } from "@jest/globals";
import { ClusterConfig } from "@slipway/resources";
import { inlineWorkers } from "@slipway/workers/testing";
import { pino } from "pino";
import { object } from "../model/testing/builders.ts";
import { readReceivers } from "../reconcilers/project-configs/receivers.ts";
import { receive } from "./receive.ts";
import { READ_DELIVERY, SELECT_WAREHOUSES } from "./tasks.ts";

test("a Project whose worker is busy holds up no other's refresh", async () => {
  const { offload } = inlineWorkers([READ_DELIVERY, SELECT_WAREHOUSES]);
  const spec = { subscriptions: [{ image: { repoURL: "acme/web" } }] };
  const config = {
    metadata: { name: "cluster" },
    spec: { webhookReceivers: [{ name: "hub", dockerhub: { secretRef: { name: "hub" } } }] },
  };
  const refreshed: string[] = [];
  let free;
  const freed = new Promise((resolve) => (free = resolve));
  const context = {
    settings: {},
    log: pino({ enabled: false }),
    cluster: {
      get: async () => ({ data: { secret: btoa("open-sesame") } }),
      peek: (kind) =>
        kind === ClusterConfig ? [{ ...config, status: { webhookReceivers: receivers } }] : [],
      list: async () =>
        ["busy", "quiet"].map((namespace) => object("Warehouse", "app", { metadata: { namespace }, spec })),
    },
    client: { patch: async (_kind, { namespace }) => free(refreshed.push(namespace)) },
    workers: {
      offloadFor: ({ namespace }) =>
        namespace === "busy" ? (task, input) => freed.then(() => offload(task, input)) : offload,
    },
  };
  const { receivers } = await readReceivers(config, context);
  const body = Buffer.from(JSON.stringify({ repository: { repo_name: "acme/web" } }));
  const request = Object.assign(Readable.from([body]), { method: "POST", url: receivers[0].path });
  expect([await receive(request, context), refreshed]).toEqual([2, ["quiet", "busy"]]);
});
