// Argo Rollouts' examples that name a router, read in place from SLIPWAY_CORPUS.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Experiment, Ingress, Rollout } from "@slipway/resources";
import { ROUTERS } from "@slipway/routers";
import { parseAllDocuments } from "yaml";
import { VirtualService } from "../../packages/routers/src/istio/kinds.ts";
import { TrafficSplit } from "../../packages/routers/src/smi.ts";
import { describeWithCorpus, eventually, inCorpus, shared } from "../support/index.ts";

const example = (file) => inCorpus("argo-rollouts", "examples", file);
const objectsIn = (file) =>
  parseAllDocuments(readFileSync(example(file), "utf8"), { logLevel: "error" }).map((document) =>
    document.toJS(),
  );

/** The rest are gateways and meshes that have no CRD here, and templates that no Rollout uses, with outside addresses. */
const APPLIED = ["Rollout", "Service", "Ingress", "VirtualService", "DestinationRule"];

async function apply(...files) {
  const ns = await shared.namespace();
  const items = files
    .flatMap(objectsIn)
    .filter((object) => APPLIED.includes(object?.kind) && !object.apiVersion.startsWith("appmesh."))
    .map((object) => ({ ...object, metadata: { ...object.metadata, namespace: ns.name } }));
  await ns.kubectl(
    ["apply", "--server-side", "-f", "-"],
    JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  );
  return { ns, name: items.find(({ kind }) => kind === "Rollout").metadata.name };
}

// Each gives the weights of the weighted route, in the order in which the router's object lists them.
async function istio(ns) {
  const [{ spec }] = await ns.list(VirtualService);
  return spec.http
    .map(({ name, route }) => `${name} ${route.map(({ weight }) => weight).join("/")}`)
    .join(", ");
}

async function alb(ns) {
  const [{ metadata }] = await ns.list(Ingress);
  const action = JSON.parse(metadata.annotations["alb.ingress.kubernetes.io/actions.alb-rollout-root"]);
  return action.ForwardConfig.TargetGroups.map(({ Weight }) => Weight).join("/");
}

async function smi(ns) {
  const [{ spec }] = await ns.list(TrafficSplit);
  return spec.backends.map(({ weight }) => weight).join("/");
}

async function resume(ns, name) {
  await ns.expectToReach(Rollout, name, { status: { phase: "Paused" } });
  await ns.patch(Rollout, name, { status: { pauseConditions: null } }, "status");
}

/** These Experiments have no duration, so they run until someone ends them. */
async function endExperiment(ns) {
  const [{ metadata }] = await ns.list(Experiment);
  await ns.expectToReach(Experiment, metadata.name, { status: { phase: "Running" } });
  await ns.patch(Experiment, metadata.name, { spec: { terminate: true } });
}

const routed = [
  ["istio/istio-mirror.yaml", istio, "primary 100/0", "mirror-route 100/0, primary 100/0", resume],
  ["istio/istio-subset-split.yaml", istio, "primary 100/0", "primary 90/10", resume],
  [
    "traffic-routing-experiment-step/istio-host-split-experiment-step.yaml",
    istio,
    "primary 100/0",
    "primary 70/10/20",
    endExperiment,
  ],
  [
    "traffic-routing-experiment-step/rollout-alb-experiment-step.yaml",
    alb,
    "0/100",
    "10/20/70",
    endExperiment,
  ],
  ["traffic-routing-experiment-step/rollout-smi-experiment-step.yaml", smi, "0/100", "5/5/90", endExperiment],
  ["traffic-management/rollout-linkerd.yaml", smi, "0/100", "5/95", resume],
];

const refused = [
  ["ambassador/rollout.yaml", "ambassador/echo-service.yaml", "ambassador"],
  ["apisix/rollout.yaml", "apisix/services.yaml", "apisix"],
  ["appmesh/canary-rollout.yaml", "appmesh/canary-service.yaml", "appMesh"],
];

describeWithCorpus("Argo Rollouts' routed examples", () => {
  test.concurrent.each(routed)("%s runs to the end", async (file, weightsIn, atRest, midway, goOn) => {
    const { ns, name } = await apply(file);
    const expectWeights = (weights) => eventually(async () => expect(await weightsIn(ns)).toBe(weights));
    const { status } = await ns.expectToReach(Rollout, name, { status: { phase: "Healthy" } });
    await expectWeights(atRest);

    const patch = [{ op: "replace", path: "/spec/template/spec/containers/0/image", value: "demo:next" }];
    await ns.kubectl(["patch", "rollout", name, "--type=json", "-p", JSON.stringify(patch)]);
    await expectWeights(midway);
    await goOn(ns, name);

    await ns.expectToReach(Rollout, name, {
      status: { phase: "Healthy", stableRS: expect.not.stringMatching(status.stableRS) },
    });
    await expectWeights(atRest);
  });

  test.concurrent.each(refused)("%s is told which routers there are", async (file, services, router) => {
    const { ns, name } = await apply(services, file);
    const { status } = await ns.expectToReach(Rollout, name, { status: { phase: "Degraded" } });
    const { message } = status.conditions.find(({ type }) => type === "InvalidSpec");
    expect(message).toContain(`trafficRouting.${router}`);
    expect(message).toContain(ROUTERS.map(({ name }) => name).join(", "));
  });

  test("are all covered", () => {
    const files = readdirSync(example(""), { recursive: true }).filter(
      (file) =>
        file.endsWith(".yaml") &&
        !file.startsWith("helm-") &&
        objectsIn(file).some((object) => object?.spec?.strategy?.canary?.trafficRouting),
    );
    expect(new Set(files)).toEqual(new Set([...routed, ...refused].map(([file]) => file)));
  });
});
