import { expect, test } from "@jest/globals";
import { KARGO, keyOf, type KubeObject, type Stage } from "@slipway/resources";
import {
  ago,
  application,
  collection,
  freight,
  healthChecks,
  object,
  origin,
  promotion,
  stage,
} from "../../model/testing/builders.ts";
import { keysWoken, WAKE_RULES } from "./wake.ts";

const verifyingWith = (name: string) => ({ analysisRun: { namespace: "shop", name } });
const tied = {
  lastPromotion: { status: { healthChecks: healthChecks() } },
  freightHistory: [
    collection("f", verifyingWith("latest"), verifyingWith("older")),
    collection("e", verifyingWith("oldest")),
  ],
};
const fedByAll = { direct: true, stages: ["test", "qa"] };

const STAGES: Stage[] = [
  stage({ name: "test", status: tied }),
  stage({ name: "qa", sources: { stages: ["test"] } }),
  stage({ name: "prod", sources: { stages: ["test", "qa"] } }),
  stage({ name: "manual", sources: fedByAll, status: { autoPromotionEnabled: false } }),
  stage({ name: "far", sources: fedByAll, status: tied, spec: { shard: "another" } }),
  stage({ name: "twin", sources: fedByAll, status: tied, metadata: { namespace: "bank" } }),
];

const stages = {
  peek: (_kind, { namespace, where }) =>
    STAGES.filter((each) => !namespace || each.metadata.namespace === namespace).filter(
      (each) => !where || where.index(each).some((value) => where.values.includes(value)),
    ),
  peekAt: (_kind, ref) => STAGES.find(({ metadata }) => keyOf(metadata) === keyOf(ref)),
  isInShard: ({ spec }) => spec.shard === undefined,
} as never;

type Row = [name: string, before: KubeObject | undefined, after: KubeObject | undefined, woken: string];

/** The names of the Stages woken, under the cause of each rule that fired. */
function firings([, before, after]: Row) {
  const change = { before, after, object: (after ?? before)! };
  return WAKE_RULES.filter(({ kind }) => kind.kind === change.object.kind)
    .map((rule) => ({ rule, names: keysWoken(rule, change, stages).map((key) => key.split("/")[1]!) }))
    .filter(({ names }) => names.length > 0);
}

const f = (status: object = {}) => freight("f", status);
const run = (name: string, phase?: string) => object("AnalysisRun", name, { status: { phase } });
const app = application;
const synced = (sync: object) => app({ sync: { status: "Synced", revision: "abc", ...sync } });
const authorizing = (status: string) =>
  app(
    { health: { status } },
    { metadata: { name: "api", annotations: { [KARGO.authorizedStage]: "shop:qa, shop:far,*,shop:none" } } },
  );
const config = (generation: number) => object("ProjectConfig", "shop", { metadata: { generation } });
const namespace = (labels: object) => object("Namespace", "shop", { metadata: { labels } });
const [IN_SHOP, TIED] = ["manual prod qa test", "test twin"];

const ROWS: Row[] = [
  [
    "verification wakes those downstream, in its namespace and shard",
    f(),
    f({ verifiedIn: { qa: {} } }),
    "prod",
  ],
  ["two verifications wake each Stage once", f(), f({ verifiedIn: { test: {}, qa: {} } }), "prod qa"],
  [
    "a rewritten verification wakes none",
    f({ verifiedIn: { qa: {} } }),
    f({ verifiedIn: { qa: { longestSoak: "1s" } } }),
    "",
  ],
  ["a removed verification wakes none", f({ verifiedIn: { qa: {} } }), f(), ""],
  [
    "approval wakes that Stage, in any shard",
    f({ approvedFor: { qa: {} } }),
    f({ approvedFor: { qa: {}, far: {} } }),
    "far",
  ],
  ["new Freight wakes those fed directly", undefined, f(), "test"],
  ["another Warehouse's wakes none", undefined, freight("f", {}, { origin: origin("other") }), ""],
  ["a first sighting counts as an update too", undefined, f({ verifiedIn: { qa: {} } }), "prod test"],
  ["deleted Freight wakes none", f({ verifiedIn: { qa: {} }, approvedFor: { qa: {} } }), undefined, ""],
  ["arriving unverified wakes only that Stage", f(), f({ currentlyIn: { qa: {} } }), "qa"],
  [
    "returning wakes those downstream",
    f({ verifiedIn: { qa: {} } }),
    f({ verifiedIn: { qa: {} }, currentlyIn: { qa: {} } }),
    "prod qa",
  ],

  ["health wakes those tied to it, in any namespace", app(), app({ health: { status: "Degraded" } }), TIED],
  ["health wakes those that it authorises", authorizing("Healthy"), authorizing("Degraded"), "qa"],
  ["sync status", app(), synced({ status: "OutOfSync" }), TIED],
  ["revision", app(), synced({ revision: "def" }), TIED],
  ["revisions", synced({ revisions: ["a", "b"] }), synced({ revisions: ["a", "c"] }), TIED],
  ["the operation's phase", app(), app({ operationState: { phase: "Running" } }), TIED],
  ["the first assessment after a sync", app({ reconciledAt: ago(20) }), app(), TIED],
  [
    "the same, when the sync's end was never seen",
    app({ reconciledAt: ago(20), operationState: { phase: "Succeeded", finishedAt: ago(30) } }),
    app(),
    TIED,
  ],
  [
    "the first assessment after the second in which a sync ended",
    app({ reconciledAt: ago(11) }),
    app(),
    TIED,
  ],
  ["a routine assessment wakes none", app(), app({ reconciledAt: ago(0) }), ""],
  ["a health message wakes none", app(), app({ health: { status: "Healthy", message: "fine" } }), ""],
  ["an absent field equals an empty one", app({ health: undefined }), app({ health: { status: "" } }), ""],
  ["a deleted Application wakes none", app(), undefined, ""],

  ["a run's phase wakes those that verify with it", run("latest", "Running"), run("latest", "Failed"), TIED],
  ["a new run without a phase wakes none", undefined, run("latest"), ""],
  ["an earlier verification's run wakes none", run("older"), run("older", "Failed"), ""],
  ["an earlier collection's run wakes none", run("oldest"), run("oldest", "Failed"), ""],
  ["a measurement wakes none", run("latest", "Running"), run("latest", "Running"), ""],

  ["a Promotion's phase wakes its Stage", promotion("p", "f", ""), promotion("p", "f", "Pending"), "prod"],
  [
    "its next step does not",
    promotion("p", "f", "Running"),
    promotion("p", "f", "Running", { status: { currentStep: 1 } }),
    "",
  ],
  ["its deletion does while it is unfinished", promotion("p", "f", "Running"), undefined, "prod"],
  ["and not afterwards", promotion("p", "f", "Failed"), undefined, ""],

  ["a new policy wakes the Project's Stages", config(1), config(2), IN_SHOP],
  ["so does its removal", config(1), undefined, IN_SHOP],
  ["its status does not", config(1), config(1), ""],
  ["a new Project does", undefined, object("Project", "shop"), IN_SHOP],
  ["a namespace that joins one does", namespace({}), namespace({ [KARGO.project]: "true" }), IN_SHOP],
  ["a new Warehouse does", undefined, object("Warehouse", "app"), IN_SHOP],
  ["a Warehouse's discovery does not", object("Warehouse", "app"), object("Warehouse", "app"), ""],
];

test.each(ROWS)("%s", (...row) => {
  const woken = firings(row).flatMap(({ names }) => names);
  expect(woken.toSorted().join(" ")).toBe(row[3]);
});

test("every rule has a row", () => {
  const fired = new Set(ROWS.flatMap(firings).map(({ rule }) => rule));
  expect(WAKE_RULES.filter((rule) => !fired.has(rule))).toEqual([]);
});
