import { expect, test } from "@jest/globals";
import { treeChanges } from "./changes.ts";
import { object, replicaSet, rollout } from "./testing/builders.ts";

const experiment = object("Experiment", "trial", {}, rollout());
test.each([
  ["the Rollout", rollout(), ["shop/web"]],
  ["its pod", object("Pod", "pod", {}, replicaSet(1)), ["shop/web"]],
  ["its run", object("AnalysisRun", "run", {}, rollout()), ["shop/web"]],
  ["its Experiment's run", object("AnalysisRun", "run", {}, experiment), ["shop/web"]],
  ["a pod without an owner", object("Pod", "pod"), []],
])("a change to %s wakes only the streams that show it", (_name, changed, expected) => {
  const listeners = new Map();
  const changes = treeChanges({
    onChange: ({ kind }, listener) => listeners.set(kind, listener),
    peekAt: (_kind, ref) => [replicaSet(1), experiment].find(({ metadata }) => metadata.name === ref.name),
  });
  const woken: string[] = [];
  for (const key of ["shop/web", "shop/other"]) changes.on(key, () => woken.push(key));
  listeners.get(changed.kind)({ object: changed });
  expect(woken).toEqual(expected);
});
