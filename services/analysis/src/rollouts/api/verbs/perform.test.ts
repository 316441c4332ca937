import { expect, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import { REVISION_ANNOTATION } from "@slipway/resources";
import { pausedAt, promoted, replicaSet, rollout, template, withDeployment } from "../testing/builders.ts";
import { perform } from "./perform.ts";
import { abort, pause } from "./control.ts";
import { promote } from "./promote.ts";

const ref = { namespace: "shop", name: "web" };
const common = { name: "verb", readsStatus: true };
const promoting = { ...common, decide: (subject, asked) => promote(subject, asked.rollout, 0) };

const selector = { matchLabels: { app: "web" } };
const changedDeployment = { ...withDeployment(2).workload, spec: { selector, template: template("web:3") } };

/** Each read finds the next version, and only the last accepts a write. */
function changingThrough(...versions) {
  const [written, logged] = [[], []];
  let reads = 0;
  const cluster = {
    live: {
      get: async ({ kind }) =>
        kind === "Rollout" ? versions[Math.min(reads++, versions.length - 1)] : changedDeployment,
      list: async ({ kind }) => (kind === "ReplicaSet" ? [replicaSet(1), replicaSet(2)] : []),
    },
    async patch(_kind, object, patch) {
      if (object !== versions.at(-1)) throw new ApiError(409, {});
      written.push(patch);
      return object;
    },
  };
  const run = (verb, expected = {}, authorize = async (_right) => {}) =>
    perform(
      verb,
      { ref, ...expected },
      { authorize, caller: { user: { username: "ada" } }, signal: new AbortController().signal },
      { cluster, history: { request() {} }, log: { info: (fields) => logged.push(fields) } },
    );
  return { run, cluster, written, logged };
}

test("a conflict with an unrelated write is decided again, and logged once with who asked", async () => {
  const { run, written, logged } = changingThrough(rollout(pausedAt(1)), rollout(pausedAt(1)));
  expect(await run(promoting)).toMatchObject({ changed: true });
  expect(written).toMatchObject([{ status: { pauseConditions: null } }]);
  expect(logged).toEqual([{ verb: "verb", key: "shop/web", user: "ada", changed: true }]);
});

test("a promote that loses to another skips nothing", async () => {
  const { run, written } = changingThrough(rollout(pausedAt(1)), rollout({ currentStepIndex: 2 }));
  expect(await run(promoting)).toMatchObject({ changed: false });
  expect(written).toEqual([]);
});

test("a resume that is overtaken by a new update, after its record was stored, does not claim to have resumed", async () => {
  const [asked, overtaken] = [
    rollout({}, { paused: true }),
    rollout({ currentPodHash: "v3" }, { paused: true }),
  ];
  const { run, cluster } = changingThrough(asked, overtaken);
  cluster.patch = async (_kind, object, patch) => {
    if (patch.spec) throw new ApiError(409, {});
    return object;
  };
  expect(await run(promoting)).toMatchObject({ changed: false });
});

test("an abort straight after a change stops the update that the change begins", async () => {
  const { run, written } = changingThrough(rollout({ ...promoted, observedGeneration: "0" }), rollout());
  await run({ ...common, decide: abort });
  expect(written).toEqual([{ status: { abort: true } }]);
});

test("a caller without the further right causes no write", async () => {
  const { run, written } = changingThrough(rollout(pausedAt(1)));
  const verb = { ...promoting, furtherRight: () => ({ verb: "patch" }) };
  await expect(run(verb, {}, () => Promise.reject(new Error("refused")))).rejects.toThrow("refused");
  expect(written).toEqual([]);
});

const pausing = { ...common, readsStatus: false, decide: pause };
const unseen = { observedGeneration: "0" };

function atRevision(revision: number, live = rollout()) {
  return {
    ...live,
    metadata: { ...live.metadata, annotations: { [REVISION_ANNOTATION]: String(revision) } },
  };
}

test.each([
  ["it is current", atRevision(2)],
  ["only the replicas have changed since", atRevision(2, rollout(unseen, { selector, replicas: 9 }))],
])("a verb that names its revision goes ahead if %s", async (_name, live) => {
  expect(await changingThrough(live).run(pausing, { expectedRevision: 2 })).toMatchObject({ changed: true });
});

test.each([
  ["there is a later one", [atRevision(3)], "it is at revision 3, not revision 2"],
  ["a later one arrives during the request", [atRevision(2), atRevision(3)], "it is at revision 3"],
  [
    "a new template has not been seen",
    [atRevision(2, rollout(unseen, { selector, template: template("web:3") }))],
    "its pod template has changed",
  ],
  [
    "an undo has not been seen",
    [atRevision(2, rollout(unseen, { selector, template: template("web:1") }))],
    "its pod template has changed",
  ],
  [
    "its workload has a new template",
    [atRevision(2, withDeployment().rollout)],
    "its pod template has changed",
  ],
])("a verb that names its revision is rejected if %s", async (_name, versions, message) => {
  const { run, written } = changingThrough(...versions);
  await expect(run(pausing, { expectedRevision: 2 })).rejects.toThrow(message);
  expect(written).toEqual([]);
});

test("a repeated promote that names its step does not end the next pause", async () => {
  const { run, written } = changingThrough(rollout(pausedAt(1)));
  await expect(run(promoting, { expectedStep: 0 })).rejects.toThrow(
    "it is not at step 1: it is at step 2 of 3",
  );
  expect(written).toEqual([]);
  expect(await run(promoting, { expectedStep: 1 })).toMatchObject({ changed: true });
});
