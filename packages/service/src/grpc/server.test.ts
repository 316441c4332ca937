import { createServer } from "node:net";
import { expect, test } from "@jest/globals";
import { RolloutServiceService } from "@slipway/api/analysis";
import { ShadowServiceService } from "@slipway/api/shadow";
import { ruleFor } from "@slipway/install/rpc-rights";
import { createChannel, createClient, Status } from "nice-grpc";
import { HealthDefinition } from "nice-grpc-server-health";
import { pino } from "pino";
import { Registry } from "prom-client";
import { Authority } from "./authority.ts";
import { Readiness } from "./readiness.ts";
import { GrpcServer } from "./server.ts";

const serverWith = (readiness) =>
  new GrpcServer({
    authority: new Authority(undefined, "slipway-system"),
    rights: ruleFor,
    readiness,
    log: pino({ enabled: false }),
    metrics: new Registry(),
  });

test.each(["add", "addForwarded"])("%s refuses a method that has no entry", (how) => {
  const path = "/slipway.analysis.v1.RolloutService/DeleteRollout";
  const service = { deleteRollout: { ...RolloutServiceService.getRollout, path } };
  expect(() => serverWith(new Readiness())[how](service, { deleteRollout: async () => ({}) })).toThrow(
    `${path} has no entry in the table of rights`,
  );
});

test("health follows readiness, for the server and for each service that it has", async () => {
  const [SERVING, NOT_SERVING] = [{ status: 1 }, { status: 2 }];
  const readiness = new Readiness();
  const server = serverWith(readiness);
  server.add(ShadowServiceService, { listDifferences: async () => ({}) });
  const address = `127.0.0.1:${await freePort()}`;
  await server.listen(address, undefined);
  const channel = createChannel(address, undefined, { "grpc.enable_http_proxy": 0 });
  const health = createClient(HealthDefinition, channel);
  const service = "slipway.analysis.v1.ShadowService";
  const watch = health.watch({ service })[Symbol.asyncIterator]();
  try {
    expect(await health.check({ service: "" })).toEqual(NOT_SERVING);
    expect((await watch.next()).value).toEqual(NOT_SERVING);
    readiness.set(true);
    expect((await watch.next()).value).toEqual(SERVING);
    expect(await health.check({ service: "" })).toEqual(SERVING);
    await expect(health.check({ service: "other" })).rejects.toMatchObject({ code: Status.NOT_FOUND });
  } finally {
    await watch.return();
    channel.close();
    await server.close();
  }
});

function freePort() {
  return new Promise((resolve) => {
    const probe = createServer().listen(0, "127.0.0.1", () => {
      const { port } = probe.address();
      probe.close(() => resolve(port));
    });
  });
}
