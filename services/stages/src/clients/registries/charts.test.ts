import { readdirSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { reply } from "@slipway/http/testing/server";
import { useServers } from "@slipway/http/testing/servers";
import { inlineWorkers } from "@slipway/workers/testing";
import { scratchDir } from "../../model/testing/scratch-dir.ts";
import { READ_CHART_INDEX } from "./chart-index.ts";
import { indexedChartVersions } from "./charts.ts";

const serve = useServers();
const { offload } = inlineWorkers([READ_CHART_INDEX]);
const { signal } = new AbortController();

const indexOf = (mebibytes: number) =>
  `entries:\n  web:\n  - version: 1.10.0\n#${"x".repeat(mebibytes << 20)}\n`;

test("a Project downloads two large indexes at a time, and keeps no other Project waiting", async () => {
  const [stalled, order, dir] = [[], [], scratchDir()];
  // No socket buffers this much, so it has been written only once the client is reading it.
  const slow = await serve((response) => response.write(indexOf(32), () => stalled.push(response)));
  const quick = await serve(reply(indexOf(1)));
  const read = ({ url }, project) =>
    indexedChartVersions(url, "web", { project, scratchDir: dir, offload, signal });
  const holders = [read(slow, "busy"), read(slow, "busy")];
  while (stalled.length < 2) await read(quick, "quiet");

  const third = read(quick, "busy").then(() => order.push("third"));
  for (const _ of [1, 2, 3]) await read(quick, "quiet");
  order.push("quiet");
  for (const response of stalled) response.end();
  await Promise.all([...holders, third]);
  expect(order).toEqual(["quiet", "third"]);
});

test("a very large index reaches the worker as a file, which is then removed", async () => {
  const [dir, inputs] = [scratchDir(), []];
  const recording = (task, input) => inputs.push(input) && offload(task, input);
  const access = { project: "shop", scratchDir: dir, offload: recording, signal };
  const { url } = await serve(reply(indexOf(9)));
  expect(await indexedChartVersions(url, "web", access)).toEqual(["1.10.0"]);
  expect([Object.keys(inputs[0].index).slice(0, 2), readdirSync(dir)]).toEqual([["file"], []]);
});
