import { buffer } from "node:stream/consumers";
import { BinaryReader } from "@bufbuild/protobuf/wire";
import { expect, test } from "@jest/globals";
import { PUBLISHED_KINDS } from "@slipway/install/kinds";
import { Service } from "@slipway/resources";
import { App, describeWithSandbox, eventually, serveHttp } from "../support/index.ts";
import { restartWith } from "../support/service-processes.ts";
import { pooledSandbox } from "../support/pool.ts";

/** The bytes of each length-delimited field with this number. */
function fields(message: Uint8Array, wanted: number) {
  const [reader, found] = [new BinaryReader(message), []];
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    if (number === wanted) found.push(Buffer.from(reader.bytes()));
    else reader.skip(type);
  }
  return found;
}

/** Reads an OTLP ExportTraceServiceRequest. */
function spansIn(request: Uint8Array) {
  return fields(request, 1).flatMap((batch) => {
    const [service] = /slipway-(gateway|analysis|traffic)/.exec(fields(batch, 1)[0].toString())!.slice(1);
    return fields(batch, 2)
      .flatMap((scope) => fields(scope, 2))
      .map((span) => {
        const [id, parent] = [2, 4].map((number) => fields(span, number)[0]?.toString("hex"));
        return { id, parent, title: `${service}: ${fields(span, 5)[0]}` };
      });
  });
}

describeWithSandbox("with a stand-in for a trace collector", () => {
  const sandbox = pooledSandbox("gateway", "analysis", "traffic");

  test("one trace follows a change from the gateway, over NATS and gRPC, to the write that it causes", async () => {
    const spans = [];
    const collector = await serveHttp((request, response) => {
      void buffer(request).then((body) => response.end(void spans.push(...spansIn(body))));
    });
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_BSP_SCHEDULE_DELAY: "200" };
    for (const name of ["gateway", "analysis", "traffic"]) await restartWith(sandbox, name, env);
    // The passes that follow a restart are caused by no change, so their traces do not begin at the gateway.
    await eventually(async () => {
      expect(await sandbox.metric("analysis", "slipway_share")).toBe(1);
      expect(await sandbox.metrics("analysis")).not.toMatch(/^slipway_cache_fresh.* 0$/m);
      expect(await sandbox.metric("gateway", "slipway_kind_published")).toBe(PUBLISHED_KINDS.length);
    });

    const app = await App.deploy(sandbox, { canary: { stableService: "stable" } }, { replicas: 1 });
    // While pods start, a timer or a hint may begin the pass that writes. In a settled Rollout, only this change can.
    await app.ns.create(Service, {
      metadata: { name: "canary" },
      spec: { selector: { app: "web" }, ports: [{ port: 80 }] },
    });
    await app.edit({ strategy: { canary: { canaryService: "canary" } } });
    const lineage = (span) =>
      span ? [...lineage(spans.find(({ id }) => id === span.parent)), span.title] : [];
    await eventually(() => {
      const writes = spans.filter(({ title }) => title === "traffic: PATCH Service");
      expect(writes).toHaveLength(2);
      expect([...new Set(lineage(writes[1]))]).toEqual([
        expect.stringMatching(/^gateway: publish (Rollout|ReplicaSet|Service)$/),
        "analysis: reconcile Rollout",
        "analysis: slipway.traffic.v1.RouteService/Route",
        "traffic: slipway.traffic.v1.RouteService/Route",
        "traffic: PATCH Service",
      ]);
    });
  });
});
