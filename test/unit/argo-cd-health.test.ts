// Runs the shipped Lua on the conditions that the reconcilers write.
import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import fengari from "fengari";
import { parse } from "yaml";
import { collection, NOW, object, stage } from "../../services/stages/src/model/testing/builders.ts";
import { plan as planProject } from "../../services/stages/src/reconcilers/projects/plan.ts";
import { summarized } from "../../services/stages/src/reconcilers/stages/summary.ts";
import * as warehouse from "../../services/stages/src/reconcilers/warehouses/conditions.ts";

const { lauxlib, lua, lualib, to_luastring: bytesOf } = fengari;
const { data: checks } = parse(
  readFileSync(new URL("../../deploy/argo-cd/health-checks.yaml", import.meta.url), "utf8"),
);

function literal(value): string {
  if (typeof value !== "object") return JSON.stringify(value) ?? "nil";
  const fields = Object.entries(value).map(
    ([key, each]) => `[${Array.isArray(value) ? Number(key) + 1 : literal(key)}] = ${literal(each)}`,
  );
  return `{${fields.join()}}`;
}

/** Argo CD gives a check the object as `obj`, and no library for strings. */
function healthOf(obj) {
  const state = lauxlib.luaL_newstate();
  lualib.luaL_openlibs(state);
  const script = checks[`resource.customizations.health.kargo.akuity.io_${obj.kind}`];
  if (lauxlib.luaL_dostring(state, bytesOf(`string, math, io = nil; obj = ${literal(obj)}\n${script}`)))
    throw new Error(lua.lua_tojsstring(state, -1));
  const field = (name: string) => {
    lua.lua_getfield(state, 1, bytesOf(name));
    return lua.lua_tojsstring(state, -1);
  };
  return { status: field("status"), message: field("message") };
}

/** The health, which must come with the message of the Ready condition. */
function statusWith(kind: string, conditions) {
  const { status, message } = healthOf(object(kind, "it", { status: { conditions } }));
  expect(message).toBe(conditions.find(({ type }) => type === "Ready").message);
  return status;
}

test.each(["Stage", "Warehouse", "Project"])(
  "a %s is Progressing until its spec has been reconciled",
  (kind) => {
    const old = { conditions: [{ type: "Ready", status: "True", observedGeneration: 0 }] };
    for (const body of [{}, { status: {} }, { status: old }])
      expect(healthOf(object(kind, "it", body)).status).toBe("Progressing");
  },
);

const promoted = (phase: string, health = "Unknown", ...verifications: string[]) => ({
  lastPromotion: { name: "p", status: { phase } },
  health: { status: health },
  freightHistory: [collection("a", ...verifications.map((each) => ({ phase: each })))],
});
const verifying = (phase: string) => promoted("Succeeded", "Healthy", phase);

test.each([
  ["has no Freight", "Healthy", {}],
  ["has no steps", "Healthy", {}, { stage: stage({ spec: { promotionTemplate: undefined } }) }],
  ["is verified", "Healthy", verifying("Successful")],
  ["waits for its Project", "Progressing", {}, { membershipError: "no Project" }],
  [
    "is promoted to after a failure",
    "Progressing",
    { ...verifying("Failed"), currentPromotion: { name: "q" } },
  ],
  ["waits for its Application", "Progressing", promoted("Succeeded", "Progressing")],
  ["is about to verify", "Progressing", promoted("Succeeded", "Healthy")],
  ["is verifying", "Progressing", verifying("Running")],
  [
    "is invalid",
    "Degraded",
    {},
    {
      stage: stage({
        spec: { requestedFreight: [...stage().spec.requestedFreight, ...stage().spec.requestedFreight] },
      }),
    },
  ],
  ["cannot be reconciled", "Degraded", {}, { effectError: { what: "cannot promote", cause: "denied" } }],
  ["is Unhealthy", "Degraded", promoted("Succeeded", "Unhealthy", "Successful")],
  ...["Failed", "Errored", "Aborted"].map((phase) => [
    `has a Promotion that ended ${phase}`,
    "Degraded",
    promoted(phase),
  ]),
  ...["Failed", "Error", "Aborted", "Inconclusive"].map((phase) => [
    `has a verification that ended ${phase}`,
    "Degraded",
    verifying(phase),
  ]),
])("a Stage that %s is %s", (_name, health, status, ...[observed]) => {
  const { conditions } = summarized(
    status,
    { stage: stage(), runs: [], missingWarehouses: [], ...observed },
    NOW,
    undefined,
  );
  expect(statusWith("Stage", conditions)).toBe(health);
});

test.each([
  ["has artifacts", "Healthy", warehouse.SUCCEEDED],
  ["is discovering", "Progressing", warehouse.IN_PROGRESS],
  ["waits for its Project", "Progressing", warehouse.invalid("NotInProject", "no Project")],
  ["is invalid", "Degraded", warehouse.invalid("InvalidSpec", "no subscription")],
  ["cannot discover", "Degraded", warehouse.discoveryFailed("denied")],
  ["finds nothing", "Degraded", warehouse.nothingFound({ images: [{ repoURL: "web" }] })],
])("a Warehouse that %s is %s", (_name, health, conditions) => {
  expect(
    statusWith(
      "Warehouse",
      conditions.map((each) => ({ ...each, observedGeneration: 1 })),
    ),
  ).toBe(health);
});

const labels = { "kargo.akuity.io/project": "true" };

test.each([
  ["has its namespace", "Healthy", { labels }],
  ["waits for an old namespace to go", "Progressing", { labels, deletionTimestamp: "2026-01-01T00:00:00Z" }],
  ["finds its namespace taken", "Degraded", {}],
])("a Project that %s is %s", (_name, health, metadata) => {
  const project = object("Project", "shop", { metadata: { finalizers: ["kargo.akuity.io/finalizer"] } });
  const namespace = object("Namespace", "shop", { metadata });
  const { effects } = planProject({ project, namespace, warehouses: [], stages: [], policyErrors: [] }, NOW);
  expect(statusWith("Project", effects.at(-1).patch.conditions)).toBe(health);
});
