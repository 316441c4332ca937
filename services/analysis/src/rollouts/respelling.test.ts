import { expect, test } from "@jest/globals";
import { ApiError } from "@slipway/kube";
import { TRACKING_ANNOTATION } from "@slipway/resources";
import { podTemplate } from "@slipway/resources/layouts";
import fc from "fast-check";
import { canonicalSpec, podTemplateHash } from "../pod-template/index.ts";
import { valuesOf } from "../pod-template/testing/arbitraries.ts";
import { plan } from "./plan.ts";
import { Respelling } from "./respelling.ts";
import { canary } from "./testing/manifests.ts";
import { World } from "./testing/world.ts";

const tracked = { annotations: { [TRACKING_ANNOTATION]: "shop:argoproj.io/Rollout:ns/web" } };
const labelled = { labels: { "app.kubernetes.io/instance": "shop" } };
const fieldsV1 = { "f:spec": { "f:template": { "f:spec": { "f:containers": {} } } } };

function rolloutOf(marks: object, manager: string, operation = "Apply") {
  const managedFields = [{ manager, operation, fieldsV1 }];
  return {
    metadata: { namespace: "ns", name: "web", uid: "1", generation: 1, managedFields, ...marks },
    spec: canary(),
  };
}

test("the canonical form has the same hash, and is its own canonical form", () => {
  fc.assert(
    fc.property(valuesOf(podTemplate), (given) => {
      const template = { ...given };
      const respelt = { ...template, spec: canonicalSpec(template) };
      expect([podTemplateHash(respelt), canonicalSpec(respelt)]).toEqual([
        podTemplateHash(template),
        respelt.spec,
      ]);
    }),
    { seed: Number(process.env.PROPERTY_SEED ?? 1) },
  );
});

test("a spec is left as it is where Go's spelling of a quantity would change the hash", async () => {
  const wantedWith = (memory) => {
    const rollout = rolloutOf(tracked, "argocd-controller");
    rollout.spec.template.spec.containers[0].resources = { limits: { memory } };
    return new Respelling({ get: async () => rollout }).wantedFor(rollout, 0);
  };
  expect(await wantedWith("1562.5Ki")).toBeUndefined();
  expect((await wantedWith("1.5Gi")).containers[0].resources).toEqual({ limits: { memory: "1536Mi" } });
});

test.each([
  ["Argo CD's annotation", rolloutOf(tracked, "argocd-controller"), true],
  ["Argo CD's annotation, after an edit by hand", rolloutOf(tracked, "kubectl-edit", "Update"), true],
  ["Argo CD's label", rolloutOf(labelled, "argocd-controller", "Update"), true],
  ["the same label from Helm", rolloutOf(labelled, "helm", "Update"), false],
  ["an annotation left over after a move to Flux", rolloutOf(tracked, "kustomize-controller"), false],
  ["no mark", rolloutOf({}, "kubectl"), false],
])("with %s, the spec is respelt or left", async (_name, rollout, isWanted) => {
  const wanted = await new Respelling({ get: async () => rollout }).wantedFor(rollout, 0);
  expect(wanted).toEqual(
    isWanted ? { containers: [{ name: "web", image: "web:v1", resources: {} }] } : undefined,
  );
});

test.each([
  ["a changed spec is respelt first", {}, "respell"],
  ["an abort does not wait for it", { abort: true }, "patch"],
])("%s", (_name, status, verb) => {
  const world = World.healthy(canary({ steps: [{ pause: {} }] }))
    .release("v2")
    .settle();
  world.patch("Rollout", "web", { spec: { minReadySeconds: 1 }, status });
  const respelt = canonicalSpec(world.rollout.spec.template);
  expect(plan({ ...world.observe(), respelt }, world.now).effects[0].action.verb).toBe(verb);
});

test.each([
  ["refused", 403, false],
  ["in conflict", 409, true],
])("a write that is %s three times is given up or not", async (_name, code, isTriedAgain) => {
  const rollout = rolloutOf(tracked, "argocd-controller");
  const call = () => Promise.reject(new ApiError(code, { reason: code === 409 ? "Conflict" : "Forbidden" }));
  const respelling = new Respelling({ get: async () => rollout, call });
  for (let tries = 0; tries < 3; tries++)
    await expect(respelling.store(rollout, await respelling.wantedFor(rollout, Date.now()))).rejects.toThrow(
      ApiError,
    );
  expect((await respelling.wantedFor(rollout, Date.now())) !== undefined).toBe(isTriedAgain);
});

test("it is given up if it is put back again and again, and tried again much later", async () => {
  const rollout = rolloutOf(tracked, "argocd-controller");
  const respelling = new Respelling({ get: async () => rollout, call: async () => {} });
  const isStored = async () => {
    rollout.metadata.generation += 2;
    const spec = await respelling.wantedFor(rollout, Date.now());
    if (spec) await respelling.store(rollout, spec);
    return spec !== undefined;
  };
  for (const expected of [true, true, true, false, false]) expect(await isStored()).toBe(expected);
  expect(await respelling.wantedFor(rollout, Date.now() + 3_600_000)).toBeDefined();
});
