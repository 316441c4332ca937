import { expect, test } from "@jest/globals";
import { RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import { RunServiceService } from "@slipway/api/analysis-runs";
import { AnalysisRun, AnalysisTemplate } from "@slipway/resources";
import { Status } from "nice-grpc";
import { connect, serviceToken } from "../support/grpc.ts";
import { describeWithSandbox, type Namespace, shared } from "../support/index.ts";

const runs = (token = serviceToken(shared, "stages")) =>
  connect(shared, token, "analysis").client(RunServiceService);

/** A namespace with a template that waits an hour before it measures. */
async function withTemplate() {
  const ns = await shared.namespace();
  const provider = { web: { url: "http://127.0.0.1:1/{{args.path}}" } };
  const spec = { args: [{ name: "path" }], metrics: [{ name: "up", initialDelay: "1h", provider }] };
  await ns.create(AnalysisTemplate, { metadata: { name: "smoke" }, spec });
  return ns;
}

const request = ({ name: namespace }: Namespace, changes: object = {}) => ({
  namespace,
  name: "first",
  key: "key",
  templates: [{ name: "smoke", clusterScope: false }],
  args: { path: "health" },
  labels: { team: "a" },
  annotations: {},
  owners: [],
  ...changes,
});

describeWithSandbox("runs for other services", () => {
  test.concurrent("a key makes one run, however often and under whatever name it is asked for", async () => {
    const ns = await withTemplate();
    const start = (name: string) => runs().startRun(request(ns, { name }));
    const replies = [...(await Promise.all(["a", "b", "c", "a"].map(start))), await start("d")];

    const made = await ns.list(AnalysisRun);
    expect(made).toMatchObject([
      { metadata: { labels: { team: "a" } }, spec: { args: [{ name: "path", value: "health" }] } },
    ]);
    const { name } = made[0]!.metadata;
    expect(replies).toEqual(Array.from({ length: 5 }, () => ({ name })));
    expect(await runs().startRun(request(ns, { name: "e", key: "another" }))).toEqual({ name: "e" });

    const run = { namespace: ns.name, name };
    await runs().terminateRun(run);
    await ns.expectToReach(AnalysisRun, name, { status: { phase: "Inconclusive" } });
    const queries = connect(shared).client(RunQueryServiceService);
    expect(await queries.getAnalysisRun(run)).toMatchObject({
      run: { name, phase: "Inconclusive" },
      stages: [],
    });

    await runs().deleteRun(run);
    await Promise.all([runs().deleteRun(run), runs().terminateRun(run)]);
    await expect(queries.getAnalysisRun(run)).rejects.toMatchObject({ code: Status.NOT_FOUND });
  });

  test.concurrent("a request that can make no run is refused with the cause", async () => {
    const ns = await withTemplate();
    await runs().startRun(request(ns, { name: "taken", key: "another" }));
    const faults: [object, string][] = [
      [{ templates: [] }, "no template is named"],
      [{ templates: [{ name: "smoke", clusterScope: true }] }, "ClusterAnalysisTemplate 'smoke' not found"],
      [{ templates: [{ name: "../smoke", clusterScope: false }] }, "AnalysisTemplate '../smoke' not found"],
      [{ args: {} }, "args.path was not resolved"],
      [{ labels: { team: "not a label" } }, "metadata.labels"],
      [{ name: "taken" }, "already exists"],
    ];
    for (const [changes, cause] of faults) {
      await expect(runs().startRun(request(ns, changes))).rejects.toMatchObject({
        code: Status.FAILED_PRECONDITION,
        details: expect.stringContaining(cause),
      });
    }
    expect(await ns.list(AnalysisRun)).toHaveLength(1);
  });

  test.concurrent("neither a user nor another service may call it", async () => {
    const asked = request(await withTemplate());
    for (const client of [runs(shared.env.SLIPWAY_TOKEN), runs(serviceToken(shared, "traffic"))]) {
      for (const method of ["startRun", "terminateRun", "deleteRun"])
        await expect(client[method](asked)).rejects.toMatchObject({ code: Status.PERMISSION_DENIED });
    }
  });
});
