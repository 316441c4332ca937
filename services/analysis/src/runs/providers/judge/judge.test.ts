import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { randomLcg, randomPoisson } from "d3-random";
import { at, metric, T0 } from "../../testing/builders.ts";
import { Harness } from "../../testing/harness.ts";
import { reply } from "../../testing/server.ts";
import { measured, vendor } from "../../testing/vendor.ts";
import { slowRequests } from "./evidence.ts";
import { judgeAspects } from "./result.ts";

afterEach(() => void jest.restoreAllMocks());

const block = (canaryBad: number, baselineBad: number, canaryAll = 1000, baselineAll = 9000) => ({
  canary: { bad: canaryBad, all: canaryAll },
  baseline: { bad: baselineBad, all: baselineAll },
});
const silent = block(0, 45, 0);
const times = (count: number, each: object) => Array(count).fill(each);
const judged = (blocks) =>
  judgeAspects([{ name: "errors", blocks }], { plannedBlocks: 60, minRequests: 1000 });

describe("the result", () => {
  test.each([
    [
      "the same rate",
      times(60, block(5, 45)),
      "Successful",
      "no regression was shown: canary errors are 1.0× baseline over 60,000 requests",
    ],
    [
      "more errors",
      times(14, block(23, 90)),
      "Failed",
      "canary errors are 2.3× baseline over 14,000 requests",
    ],
    [
      "errors that the baseline lacks",
      times(3, block(20, 0)),
      "Failed",
      "canary errors are 2%, against none in the baseline, over 3,000 requests",
    ],
    ["an outage of both", [...times(9, block(5, 45)), ...times(9, block(900, 8100))], "Successful", "1.0×"],
    ["one burst", [block(1000, 45), ...times(20, block(5, 45))], "Successful", "no regression"],
    ["a late regression", [...times(50, block(5, 45)), ...times(8, block(20, 45))], "Failed", "1.4×"],
    [
      "one that has passed since",
      [...times(5, block(50, 45)), ...times(50, block(5, 45))],
      "Failed",
      "canary errors",
    ],
    [
      "few requests",
      times(60, block(0, 0, 10)),
      "Inconclusive",
      "too little traffic to judge errors: 600 canary",
    ],
    ["a silent baseline", times(60, block(500, 0, 1000, 0)), "Inconclusive", "0 shared blocks"],
    [
      "a canary that served 3 of 60 blocks",
      [...times(3, block(5, 45)), ...times(57, silent)],
      "Inconclusive",
      "in 3 of 60 blocks",
    ],
    [
      "a canary that served only at the end",
      [...times(57, silent), ...times(3, block(5, 45))],
      "Inconclusive",
      "in 3 of 60 blocks",
    ],
    [
      "a canary that fell silent",
      [...times(50, block(5, 45)), ...times(10, silent)],
      "Inconclusive",
      "the last 10 blocks",
    ],
    [
      "a bad canary that fell silent",
      [...times(5, block(50, 45)), ...times(55, silent)],
      "Failed",
      "canary errors",
    ],
    [
      "a late start and a late scrape",
      [...times(9, silent), ...times(49, block(5, 45)), ...times(2, silent)],
      "Successful",
      "no regression",
    ],
    ["all requests in one block", [block(5000, 0, 5000)], "Inconclusive", "1 shared blocks"],
  ])("on %s", (_name, blocks, phase, message) => {
    expect(judged(blocks)).toMatchObject({ phase, message: expect.stringContaining(message) });
  });

  test("wrongs at most one in twenty canaries at the tolerated rate, however load and errors swing for both", () => {
    const uniform = randomLcg(1);
    const poisson = randomPoisson.source(uniform);
    const simulate = () =>
      Array.from({ length: 60 }, () => {
        const [load, rate] = [100 + 3000 * uniform(), 0.02 * uniform() ** 3];
        return block(poisson(1.2 * load * rate)(), poisson(9 * load * rate)(), load, 9 * load);
      });
    const failed = Array.from({ length: 1000 }, () => judged(simulate())).filter(
      ({ phase }) => phase === "Failed",
    );
    expect(failed.length).toBeLessThanOrEqual(50);
  });
});

test("slow means above the edge that a twentieth of the baseline's recent requests exceeded", () => {
  const histogram = (...counts: number[]) =>
    new Map([0.1, 0.25, 1, Infinity].map((edge, index) => [edge, counts[index]]));
  const [usual, slow] = [histogram(500, 960, 999, 1000), histogram(10, 50, 95, 100)];
  const histograms = [...times(4, { canary: new Map(), baseline: usual }), { canary: slow, baseline: usual }];
  expect(slowRequests(histograms)).toEqual([
    { edge: 0.25, canary: { bad: 50, all: 100 }, baseline: { bad: 40, all: 1000 } },
  ]);
});

describe("a judged run", () => {
  const settings = {
    canary: '{v="new"}',
    baseline: 'v="old"',
    errors: { counter: "requests_total", failed: 'code="500"' },
    duration: "5m",
  };

  /** A stand-in for Prometheus, with the same counts in every block. */
  async function judging(canaryBad: number, isUp = () => true, all = 1000) {
    const { url, requests } = await vendor((response, request, index) => {
      const { query, start, end, step } = Object.fromEntries(new URLSearchParams(request.body));
      const count = query.includes("500") ? (query.includes("new") ? canaryBad : 5) : all;
      const values = [];
      for (let time = Number(start); time <= Number(end); time += Number(step))
        values.push([time, String(count)]);
      reply({ status: "success", data: { result: [{ metric: {}, values }] } }, isUp() ? 200 : 503)(
        response,
        request,
        index,
      );
    });
    const harness = new Harness({
      metrics: [metric({ provider: { plugin: { "slipway/judge": { ...settings, address: url } } } })],
    });
    const starts = () => new Set(requests.map(({ body }) => new URLSearchParams(body).get("start")));
    return { harness, starts, last: () => harness.result?.measurements?.at(-1) };
  }

  test("is one measurement that says how it is going, and passes when its time is up", async () => {
    const { harness, last } = await judging(5);
    await harness.until(() => last()?.resumeAt === at(180));
    expect(last()).toMatchObject({
      phase: "Running",
      startedAt: at(0),
      message: expect.stringContaining("4,000 requests"),
    });
    await harness.finish();
    expect(harness.result).toMatchObject({
      phase: "Successful",
      count: 1,
      measurements: [{ finishedAt: at(300), value: "1.00" }],
    });
  });

  test("fails as soon as it knows", async () => {
    const { harness } = await judging(100);
    await harness.finish();
    expect(harness.run.status).toMatchObject({
      phase: "Failed",
      message: expect.stringContaining("canary errors are 20.0× baseline"),
    });
    expect(harness.now).toBeLessThanOrEqual(T0 + 120_000);
  });

  test("keeps its start through restarts, and through more Errors than are allowed in a row", async () => {
    let isUp = true;
    const { harness, last, starts } = await judging(5, () => isUp);
    for (const errors of [3, 6]) {
      await harness.until(() => last()?.phase === "Running");
      harness.changeOwner();
      isUp = false;
      await harness.until(() => harness.result?.error === errors);
      isUp = true;
    }
    await harness.finish();
    expect([harness.run.status?.phase, last()?.finishedAt, starts()]).toEqual([
      "Successful",
      at(300),
      new Set([String(T0 / 1000 + 30)]),
    ]);
  });

  test.each([
    [1000, "Successful"],
    [10, "Inconclusive"],
  ])("terminated with %d requests a block is %s", async (all, phase) => {
    const { harness, last } = await judging(5, undefined, all);
    await harness.until(() => last()?.resumeAt === at(180));
    harness.terminate();
    await harness.finish();
    expect(harness.run.status?.phase).toBe(phase);
  });

  test.each([
    [{ errors: undefined }, "give errors, latency or both"],
    [{ baseline: 'v="new"' }, "the same series"],
    [{ canary: "{}" }, "canary: must not be empty"],
    [{ duration: "1m" }, "from 4 to 2000 times block"],
    [{ latency: { histogram: "a{b}" } }, "latency.histogram: must be a metric's name"],
    [{ durration: "1h" }, "durration"],
  ])("rejects %j", async (change, cause) => {
    const { message } = await measured({
      provider: { plugin: { "slipway/judge": { ...settings, ...change } } },
    });
    expect(message).toContain(cause);
  });
});
