import { expect, test } from "@jest/globals";
import { readyPod, service } from "../testing/objects.ts";
import { answer } from "./metrics-api.ts";

const web = service("web", { v: "1" });
const objects = {
  pods: [
    readyPod("a", { v: "1" }),
    readyPod("b", { v: "1", big: "" }, { annotations: { "slipway/sim-idle-millicores": "5" } }),
    readyPod("c", { v: "1" }, { namespace: "other" }),
  ],
  services: [
    { ...web, metadata: { ...web.metadata, annotations: { "slipway/sim-requests-per-second": "300" } } },
  ],
};
const get = (path) => answer(new URL(`https://node/apis/${path}`), objects, 0);

test.each([
  ["", ["a 150m", "b 155m"]],
  ["v=1,big", ["b 155m"]],
  ["v in (2, 1),!big", ["a 150m"]],
  ["v notin (1)", []],
  ["v!=1", []],
])("pods that match %j use CPU for their share of requests", (selector, expected) => {
  const { items } = get(
    `metrics.k8s.io/v1beta1/namespaces/shop/pods?labelSelector=${encodeURIComponent(selector)}`,
  );
  expect(items.map(({ metadata, containers }) => `${metadata.name} ${containers[0].usage.cpu}`)).toEqual(
    expected,
  );
});

test("a Service's request rate is an external metric, and there is no other", () => {
  const path = "external.metrics.k8s.io/v1beta1/namespaces/shop";
  expect(get(`${path}/http_requests_per_second?labelSelector=service%3Dweb`).items).toMatchObject([
    { value: "300" },
  ]);
  expect(get(`${path}/queue_length`)).toBeUndefined();
});
