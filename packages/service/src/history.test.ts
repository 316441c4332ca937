import { expect, test } from "@jest/globals";
import { History } from "./history.ts";

const run = {
  kind: "AnalysisRun",
  metadata: {
    namespace: "shop",
    name: "web-1",
    ownerReferences: [{ kind: "Rollout", name: "web", controller: true }],
  },
};

test("entries outlast a failure, in order and under the same ids", async () => {
  const tried = [];
  const append = async (entry) => {
    if (tried.push(entry) === 1) throw new Error("no bus");
  };
  const history = new History({ service: "analysis", append, onDropped() {} });
  history.record(run, { type: "Warning", reason: "MetricFailed", message: "x".repeat(5000) });
  history.request(run, "alice", "stopped");
  await history.flush();
  expect(tried).toMatchObject([
    {
      reason: "MetricFailed",
      warning: true,
      actor: "",
      parentKind: "Rollout",
      parentName: "web",
      message: "x".repeat(1024),
    },
    { id: tried[0].id },
    { reason: "Requested", actor: "alice" },
  ]);
});

test("no more than 5,000 wait", async () => {
  const dropped = [];
  const history = new History({
    service: "analysis",
    append: () => Promise.reject(new Error("no bus")),
    onDropped: ({ message }) => dropped.push(message),
  });
  for (let count = 1; count <= 5001; count++) history.request(run, "alice", String(count));
  history.stop();
  await history.flush();
  expect(dropped).toEqual(["5001"]);
});
