import { expect, test } from "@jest/globals";
import { runDraft } from "../experiments/run-draft.ts";
import { experiment } from "../experiments/testing/builders.ts";
import { shareOf } from "./shard.ts";

test.each([
  ["its own", [], undefined],
  ["a Rollout's", [{ kind: "Rollout", name: "web", controller: true }], "web"],
])("the run of an Experiment that is %s shares the Experiment's shard", (_name, ownerReferences, parent) => {
  const { metadata, ...rest } = experiment({});
  const owner = { ...rest, metadata: { ...metadata, ownerReferences } };
  const key = `${metadata.namespace}/${parent ?? metadata.name}`;
  expect([shareOf(owner), shareOf(runDraft(owner, "check", { metrics: [] }))]).toEqual([key, key]);
});
