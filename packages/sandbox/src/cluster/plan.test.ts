import { expect, test } from "@jest/globals";
import { SERVICE_NAMES } from "@slipway/resources";
import { MAX_REPLICAS, parseReplicas, processNames, topologyOf } from "./plan.ts";
import { BLOCK_SIZE } from "./ports.ts";

test("each service has one replica unless told otherwise", () => {
  expect(parseReplicas(["analysis=3", "traffic=0", "stages=0", "ibu=0"])).toEqual({
    gateway: 1,
    analysis: 3,
    traffic: 0,
    stages: 0,
    ibu: 0,
    nats: 1,
  });
});

test.each([
  ["analysis", "expected SERVICE=N"],
  ["analysis=-1", "expected SERVICE=N"],
  ["analysis=99", "at most"],
  ["billing=1", "the services are"],
  ["nats=0", "1 server or as 3"],
])("--replicas %s is refused", (setting, message) => {
  expect(() => parseReplicas([setting])).toThrow(message);
});

test("replicas are numbered only where there are several, and a service without any keeps an address", () => {
  const topology = topologyOf(parseReplicas(["analysis=2", "traffic=0", "stages=0", "ibu=0"]), 20_000);
  expect(processNames(topology).slice(-3)).toEqual(["gateway", "analysis-1", "analysis-2"]);
  expect(topology.addresses.analysis).toMatch(/^ipv4:127\.0\.0\.1:\d+,127\.0\.0\.1:\d+$/);
  expect(topology.addresses.traffic).toMatch(/^127\.0\.0\.1:\d+$/);
});

test("the largest sandbox has distinct ports within one block", () => {
  const { ports, nats, replicas, pipeline } = topologyOf(
    parseReplicas([...SERVICE_NAMES.map((name) => `${name}=${MAX_REPLICAS}`), "nats=3"]),
    1,
    { registryProgram: "docker-registry", login: { username: "user", password: "password" } },
  );
  const all = [
    ...Object.values({ ...ports, ...pipeline?.ports }),
    ...[...nats, ...replicas].map((each) => each.ports),
  ].flatMap(Object.values);
  expect(new Set(all).size).toBe(all.length);
  expect(Math.max(...all)).toBeLessThan(BLOCK_SIZE);
});
