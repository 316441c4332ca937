import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { ClientError, Status } from "nice-grpc";

jest.unstable_mockModule("node:timers/promises", () => ({
  setTimeout: async (_ms, _value, { signal }) => {
    await new Promise(setImmediate);
    signal?.throwIfAborted();
  },
}));
const [{ report, wait }, { get }, { stage }, { getPromotion }] = [
  await import("./status.ts"),
  await import("./get.ts"),
  await import("../ibu/actions.ts"),
  await import("../stages/wait.ts"),
];

beforeEach(() => {
  jest.spyOn(process.stdout, "write").mockReturnValue(true);
  jest.spyOn(console, "error").mockReturnValue();
});
afterEach(() => {
  jest.restoreAllMocks();
  process.exitCode = 0;
});

const DROP = "the connection drops";

/** A gateway whose every watch sends these states, and is down once they are used up. */
function gateway(...states) {
  async function* watch() {
    while (states.length > 0 && states[0] !== DROP) {
      const state = states.shift();
      yield { rollout: state, upgrade: state, promotion: state };
    }
    states.shift();
    throw new ClientError("", Status.UNAVAILABLE, "the connection was refused");
  }
  const client = {
    watchRollout: watch,
    watchUpgrade: watch,
    watchPromotion: watch,
    setStage: async (request) => request,
  };
  return (work) => work({ format: "json", rollouts: client, upgrades: client, stages: client });
}

const outcomeOf = (command) =>
  command.then(
    () => [process.exitCode ?? 0],
    ({ exitCode = 1, message }) => [exitCode, message],
  );

const begun = { uid: "a", templateHash: "two", revision: 2, startedAt: "10:00", stepsHash: "s" };
const unseen = { revision: 0, startedAt: "" };
const at = (phase, change = {}) => ({
  name: "web",
  phase,
  message: "",
  handled: true,
  release: { ...begun, ...change },
});
const lost = (cause) => [4, expect.stringContaining(cause)];

test.each([
  ["finishes", [at("Progressing", unseen), at("Paused"), DROP, at("Healthy")], [0]],
  ["is scaled or restarted", [at("Paused"), at("Progressing", unseen), at("Healthy")], [0]],
  ["gets other steps", [at("Paused"), at("Healthy", { startedAt: "10:05", stepsHash: "t" })], [0]],
  [
    "is spelt in another way",
    [
      at("Paused"),
      at("Progressing", { ...unseen, templateHash: "too" }),
      at("Healthy", { templateHash: "too" }),
    ],
    [0],
  ],
  ["waits for its workloadRef", [at("Progressing", { ...unseen, templateHash: "" }), at("Healthy")], [0]],
  ["is aborted", [at("Paused"), at("Degraded")], [2, expect.stringContaining("is Degraded")]],
  [
    "is undone",
    [at("Paused"), at("Healthy", { templateHash: "one", revision: 3 })],
    lost("replaced by revision 3"),
  ],
  [
    "is undone before it begins",
    [at("Progressing", unseen), at("Healthy", { templateHash: "one", revision: 1 })],
    lost("undone"),
  ],
  [
    "is undone, ahead of the cache",
    [at("Paused"), at("Healthy", { ...unseen, templateHash: "one" })],
    lost("undone"),
  ],
  [
    "is replaced by one that pauses",
    [at("Paused"), at("Paused", { templateHash: "three", revision: 3 })],
    lost("replaced"),
  ],
  [
    "is replaced and put back unseen",
    [at("Paused"), DROP, at("Healthy", { revision: 4 })],
    lost("revision 4"),
  ],
  [
    "is aborted and retried unseen",
    [at("Paused"), DROP, at("Healthy", { startedAt: "10:05" })],
    lost("aborted"),
  ],
  [
    "is recreated unseen",
    [at("Paused"), DROP, at("Healthy", { uid: "b" })],
    lost("deleted and created again"),
  ],
])("status, when the release %s", async (_name, states, expected) => {
  expect(await outcomeOf(wait(gateway(...states), "web"))).toEqual(expected);
});

test("with a timeout, status waits for a gateway that is down at first", async () => {
  expect(await outcomeOf(wait(gateway(DROP, DROP, at("Healthy")), "web", 60_000))).toEqual([0]);
});

const hanging = () => new Promise(() => {});

test.each([
  ["status, with the gateway down", () => wait(gateway(), "web", 20), 3],
  ["status, with the gateway hanging", () => wait(hanging, "web", 20), 3],
  ["status --watch=false", () => report(hanging, "web", 20), 3],
  ["get --watch", () => get(hanging, "web", { watch: true, timeout: 20 }), 3],
  ["ibu stage --wait", () => stage(hanging, "Prep", { wait: true, timeout: 20 }), 1],
])("%s, ends at its timeout", async (_name, command, code) => {
  expect(await outcomeOf(command())).toEqual([code, expect.stringContaining("timed out")]);
});

test("ibu stage --wait fails when another seed image has taken its place", async () => {
  const prep = (state, version) => ({ stage: "Prep", state, version, image: "seed", message: "" });
  const waitFor = (version) =>
    outcomeOf(stage(gateway(prep("Running", "1"), DROP, prep("Succeeded", version)), "Prep", { wait: true }));
  expect(await waitFor("1")).toEqual([0]);
  expect(await waitFor("2")).toEqual([1, expect.stringContaining("since asked for version 2")]);
});

test("promotion get --wait fails when another Promotion has taken its name", async () => {
  const connect = gateway({ phase: "Running", createdAt: new Date(1) }, DROP, {
    phase: "Succeeded",
    createdAt: new Date(2),
  });
  expect(await outcomeOf(connect((session) => getPromotion(session, "p", { wait: true })))).toEqual([
    1,
    expect.stringContaining("created again"),
  ]);
});
