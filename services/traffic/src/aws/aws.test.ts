import { setMaxListeners } from "node:events";
import { setImmediate as turn } from "node:timers/promises";
import { afterEach, expect, test } from "@jest/globals";
import { connectAws } from "./index.ts";
import { elbStandIn } from "./testing/elb-stand-in.ts";

const group = (name, id, Targets = []) => ({
  TargetGroupName: name,
  TargetGroupArn: `arn:${name}`,
  TargetType: "ip",
  Tags: [{ Key: "ingress.k8s.aws/resource", Value: id }],
  Targets,
});
const forward = (weights) => ({
  Type: "forward",
  ForwardConfig: {
    TargetGroups: Object.entries(weights).map(([TargetGroupArn, Weight]) => ({ TargetGroupArn, Weight })),
  },
});
const others = (count, make) => Array.from({ length: count }, (_, index) => make(`other-${index}`));
const balancer = (name, more = {}) => ({
  LoadBalancerName: name,
  LoadBalancerArn: `arn:${name}`,
  DNSName: `${name}.example`,
  Type: "application",
  ...more,
});

/** Everything of interest is on a last page. */
const account = () => [
  balancer("front", { Type: "network" }),
  ...others(3, balancer),
  balancer("Site", {
    TargetGroups: [
      ...others(21, (name) => group(name, `blog/site-${name}:80`)),
      group("canary", "shop/site-canary:80", [
        { Target: { Id: "10.0.0.1" }, TargetHealth: { State: "initial" } },
      ]),
    ],
    Listeners: [
      ...others(2, (ListenerArn) => ({ ListenerArn, Rules: [] })),
      {
        ListenerArn: "arn:https",
        Rules: [
          ...others(2, () => ({ Actions: [{ Type: "fixed-response" }] })),
          {
            Conditions: [{ HttpHeaderConfig: { HttpHeaderName: "x-qa", Values: ["yes"] } }],
            Actions: [{ Type: "authenticate-oidc" }, forward({ "arn:canary": 20, "arn:stable": 80 })],
          },
        ],
      },
    ],
  }),
];
const query = { hostnames: ["front.example", "site.example"], resourceIds: ["shop/site-canary:80"] };

const cleanups = [];
afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()));

async function connect(balancers = account()) {
  const standIn = await elbStandIn(balancers);
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  cleanups.push(
    () => stop.abort(),
    () => standIn.close(),
  );
  const clock = { now: 1000 };
  const env = { AWS_REGION: "eu-west-1" };
  const aws = connectAws({ signal: stop.signal, now: () => clock.now, onError() {} }, env, {
    endpoint: standIn.url,
    credentials: { accessKeyId: "test", secretAccessKey: "test" },
  });
  return { standIn, clock, env, aws, read: (since = 0) => aws.loadBalancer("shop", query, since) };
}

async function answered(read) {
  while (read().isAsking) await turn();
  return read();
}

test("reads a load balancer through every page, and keeps only the target groups asked for", async () => {
  const { answer } = await answered((await connect()).read);
  expect(answer.value).toMatchObject({ name: "Site", arn: "arn:Site" });
  expect([...answer.value.groups]).toEqual([
    [
      "shop/site-canary:80",
      { name: "canary", arn: "arn:canary", type: "ip", targets: [{ id: "10.0.0.1", state: "initial" }] },
    ],
  ]);
  expect(answer.value.rules.at(-1)).toEqual({
    headers: [{ name: "x-qa", values: ["yes"] }],
    weights: new Map([
      ["arn:canary", 20],
      ["arn:stable", 80],
    ]),
  });
});

test("an answer is used again, but not for a change that was made after it was asked for", async () => {
  const { standIn, clock, read } = await connect();
  await answered(read);
  standIn.calls.length = 0;
  clock.now += 1000;
  expect(read()).toMatchObject({ answer: expect.anything(), isAsking: false });
  expect(read(clock.now)).toEqual({ isAsking: true });
  await answered(() => read(clock.now));
  expect(new Set(standIn.calls)).toEqual(
    new Set(["DescribeTargetGroups", "DescribeTargetHealth", "DescribeListeners", "DescribeRules"]),
  );
});

test("a load balancer that was deleted is not found", async () => {
  const balancers = account();
  const { clock, read } = await connect(balancers);
  await answered(read);
  balancers.pop();
  clock.now += 5000;
  expect((await answered(read)).answer).toEqual({ value: undefined });
});

test("a throttled call is repeated", async () => {
  const { standIn, read } = await connect();
  standIn.intercept = () => standIn.calls.length === 1 && "Throttling";
  expect((await answered(read)).answer.value.name).toBe("Site");
});

test("a refusal replaces the last answer, names no account, and is not asked again at once", async () => {
  const { standIn, clock, read } = await connect();
  await answered(read);
  standIn.intercept = () => "AccessDenied";
  clock.now += 5000;
  const refused = { error: "AccessDenied; the traffic service's log has more", isAsking: false };
  expect(await answered(read)).toEqual(refused);
  clock.now += 5000;
  expect(read()).toEqual(refused);
});

test("one namespace's hanging calls keep no other waiting, and count as failed", async () => {
  const { standIn, clock, aws, read } = await connect();
  standIn.intercept = ({ TargetGroupArn = "" }) =>
    TargetGroupArn.startsWith("other") && new Promise(() => {});
  others(20, (arn) => aws.targets("blog", [arn], 0));
  expect((await answered(read)).answer.value.name).toBe("Site");
  clock.now += 5000;
  expect(aws.targets("blog", ["other-0"], 0)).toEqual({ error: "it is slow to answer", isAsking: false });
});

test("the node's credentials are off unless the operator allows them, and a region is required", async () => {
  expect((await connect()).env).toMatchObject({ AWS_EC2_METADATA_DISABLED: "true" });
  expect(() => connectAws({}, {})).toThrow("needs AWS_REGION");
});
