import { expect, test } from "@jest/globals";
import { readyPod } from "../testing/objects.ts";
import { RequestMeter } from "./meter.ts";

const pod = readyPod(
  "a",
  { app: "web", "rollouts-pod-template-hash": "abc" },
  { annotations: { "slipway/sim-error-rate": "0.25" } },
);
const pods = new Map([[pod.metadata.uid, pod]]);
const flows = [{ pod, service: "front", perSecond: 100 }];

const samples = (meter: RequestMeter, now: number) => meter.read(now).match(/^http_.*/gm) ?? [];
const totals = (meter: RequestMeter, now: number) =>
  samples(meter, now).map((line) => Number(line.split(" ")[1]));

test("series start at zero, and grow by the pod's error rate", () => {
  const meter = new RequestMeter();
  meter.redirect(flows, pods, 5000);
  const labels = 'namespace="shop",pod="a",app="web",service="front",rollouts_pod_template_hash="abc"';
  expect(samples(meter, 5000)).toEqual([
    `http_requests_total{${labels},code="200"} 0`,
    `http_requests_total{${labels},code="500"} 0`,
  ]);
  expect(totals(meter, 7000)).toEqual([150, 50]);
});

test("a counter stands still without traffic, goes on with it, and ends with its pod", () => {
  const meter = new RequestMeter();
  meter.redirect(flows, pods, 0);
  meter.redirect([], pods, 1000);
  expect(totals(meter, 5000)).toEqual([75, 25]);
  meter.redirect(flows, pods, 5000);
  expect(totals(meter, 6000)).toEqual([150, 50]);
  meter.redirect([], new Map(), 6000);
  expect(totals(meter, 6000)).toEqual([]);
});

test("a pod with a latency also exports a histogram, with half of its requests under the median", () => {
  const slow = readyPod("b", { app: "web" }, { annotations: { "slipway/sim-latency": "100ms" } });
  const meter = new RequestMeter();
  meter.redirect([{ pod: slow, service: "", perSecond: 100 }], new Map([[slow.metadata.uid, slow]]), 0);
  const text = meter.read(1000);
  expect(text).toMatch(/^http_request_duration_seconds_bucket\{.*,le="0.1"\} 50$/m);
  expect(text).toMatch(/^http_request_duration_seconds_bucket\{.*,le="\+Inf"\} 100$/m);
  expect(text).toMatch(/^http_request_duration_seconds_count\{.*\} 100$/m);
});
