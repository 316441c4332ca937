import { expect, test } from "@jest/globals";
import { ClientError, Status } from "nice-grpc";
import { everyPage } from "./list.ts";
import { follow } from "./read.ts";

/** Each stream sends its phases, then fails with its status. */
async function sightingsOf(...streams: [string[], Status][]) {
  async function* watchRollout() {
    const [phases, code] = streams.shift()!;
    for (const phase of phases) yield { rollout: { phase } };
    throw new ClientError("", code, "");
  }
  const states: string[] = [];
  try {
    for await (const { value: rollout, lost } of follow(
      { rollouts: { watchRollout }, namespace: "shop" },
      "web",
    ))
      states.push(lost ? "lost" : rollout.phase);
  } catch (error) {
    states.push(Status[error.code]);
  }
  return states;
}

test("a watch outlasts a restart, and says once that it was lost", async () => {
  expect(
    await sightingsOf(
      [["Paused"], Status.CANCELLED],
      [[], Status.UNAVAILABLE],
      [["Healthy"], Status.NOT_FOUND],
    ),
  ).toEqual(["Paused", "lost", "Healthy", "NOT_FOUND"]);
});

test("a watch that never connected fails at once", async () => {
  expect(await sightingsOf([[], Status.UNAVAILABLE])).toEqual(["UNAVAILABLE"]);
});

test("a revoked right ends a watch", async () => {
  expect(await sightingsOf([["Paused"], Status.PERMISSION_DENIED])).toEqual(["Paused", "PERMISSION_DENIED"]);
});

test("a list follows its pages", async () => {
  const pages = {
    "": { rollouts: ["a"], nextPageToken: "more" },
    more: { rollouts: ["b"], nextPageToken: "" },
  };
  expect(await everyPage({ listRollouts: async ({ pageToken }) => pages[pageToken] }, "")).toEqual([
    "a",
    "b",
  ]);
});
