import { expect, test } from "@jest/globals";
import { ClusterView } from "@slipway/cluster";
import { Experiment, keyOf, ReplicaSet, Service } from "@slipway/resources";
import { CACHED_KINDS } from "@slipway/install/kinds";
import { drive, MAX_ROUNDS } from "@slipway/runtime";
import { Metrics } from "@slipway/service/metrics";
import { MemoryApi } from "../runs/testing/memory-api.ts";
import { experimentReconciler } from "./index.ts";
import { experiment, template } from "./testing/builders.ts";

const NAMES = Array.from({ length: MAX_ROUNDS + 8 }, (_, index) => `t${index}`);

/** An Experiment on an API server that has no bus, and a way to make one pass over it. */
function setUp(templates) {
  const [api, subject] = [new MemoryApi(), experiment({ templates })];
  const { namespace } = subject.metadata;
  const log = { info() {}, child: () => log };
  const cluster = new ClusterView({ client: api.client, bus: {}, log, kinds: CACHED_KINDS.analysis });
  const [scope, ownership] = [{ handles: () => true }, { owns: () => true }];
  const reconciler = experimentReconciler({
    cluster,
    scope,
    ownership,
    backlog: { isBehind: () => false },
    metrics: new Metrics(),
  });
  api.apply(Experiment, subject.metadata, subject);

  async function pass() {
    const request = { key: keyOf(subject.metadata), signal: new AbortController().signal, log };
    await drive(reconciler, { ...request, justGained: true }, { cluster, events: { record() {} } });
    return api.list(Experiment, namespace)[0].status;
  }
  return { api, namespace, pass };
}

test("more taken ReplicaSet names than a pass has rounds are handled in two passes", async () => {
  const { api, namespace, pass } = setUp(NAMES.map((name) => template(name)));
  for (const name of NAMES) api.apply(ReplicaSet, { namespace, name: `trial-${name}` }, {});

  expect(await pass()).toMatchObject({ phase: "Pending" });
  expect((await pass()).templateStatuses).toMatchObject(
    NAMES.map((name) => ({ name, status: "Progressing" })),
  );
  expect(api.list(ReplicaSet, namespace).map(({ metadata }) => metadata.name)).toEqual(
    expect.arrayContaining(NAMES.map((name) => `trial-${name}-1`)),
  );
});

test("more Services still in use than a pass has rounds are waited for, and then created", async () => {
  const { api, namespace, pass } = setUp(NAMES.map((name) => template(name, { service: { name } })));
  const ownerReferences = [{ kind: "Experiment", name: "earlier", uid: "earlier", controller: true }];
  for (const name of NAMES) api.apply(Service, { namespace, name }, { metadata: { ownerReferences } });

  const waiting = await pass();
  expect(waiting).toMatchObject({
    phase: "Pending",
    message: expect.stringContaining("previous Service t0"),
  });
  expect(waiting.templateStatuses.filter(({ serviceName }) => serviceName)).toEqual([]);

  for (const name of NAMES) api.remove(Service, { namespace, name });
  expect((await pass()).templateStatuses.map(({ serviceName }) => serviceName)).toEqual(NAMES);
  expect(api.list(Service, namespace)).toHaveLength(NAMES.length);
});
