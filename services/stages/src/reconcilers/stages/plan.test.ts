import { describe, expect, test } from "@jest/globals";
import { FROZEN_ANNOTATION, KARGO, type Stage } from "@slipway/resources";
import { inlineWorkers } from "@slipway/workers/testing";
import { EVALUATE_ARGS } from "./arguments.ts";
import type { Observed } from "./observed.ts";
import { plan } from "./plan.ts";
import { runRequest } from "./run-request.ts";
import {
  ago,
  application,
  collection,
  freight,
  healthChecks,
  NOW,
  object,
  origin,
  patched,
  promotion,
  stage,
} from "../../model/testing/builders.ts";
import { VERIFICATION_ANNOTATION } from "./verification.ts";
import { WINDOWS_ANNOTATION, windowsAt } from "./windows.ts";

const NOTHING = {
  promotions: [],
  freight: [],
  runs: [],
  applications: [],
  missingWarehouses: [],
  autoPromotion: false,
};

/** One pass, with the status that it leaves and its effects in words. */
function pass(subject: Stage, seen: Partial<Observed> = {}, now = NOW) {
  const windows = windowsAt(subject.metadata.annotations?.[WINDOWS_ANNOTATION] ?? "", now);
  const planned = plan({ ...NOTHING, stage: subject, windows, unusedId: "new", ...seen }, now);
  const effects = planned.effects.filter(({ kind }) => kind !== "patchStatus");
  // The status patch must be the last effect.
  const { patch: statusPatch, events = [] } = planned.effects[effects.length] ?? {};
  const status = patched(subject.status, statusPatch ?? {});
  const { reason, message } = status.conditions?.find(({ type }) => type === "Ready") ?? {};
  return {
    ...planned,
    effects,
    statusPatch,
    events,
    status,
    reason,
    message,
    kinds: effects.map(({ kind }) => kind),
    marks: effects.flatMap((effect) =>
      effect.kind === "markFreight" ? [[effect.freight.metadata.name, effect.patch]] : [],
    ),
    promoted: effects.flatMap((effect) => (effect.kind === "promote" ? [effect.freight.metadata.name] : [])),
    verifications: status.freightHistory?.[0].verificationHistory,
    next: { ...subject, status },
  };
}

const VERIFIED = { verification: { analysisTemplates: [{ name: "smoke" }] } };
const passed = { id: "v", phase: "Successful", finishTime: ago(5) };
const running = {
  id: "v",
  phase: "Running",
  analysisRun: { namespace: "shop", name: "run", phase: "Running" },
};
const run = (phase: string, metadata: object = {}, spec: object = {}) =>
  object("AnalysisRun", "run", { metadata, spec, status: { phase } });
const holding = (name: string, ...verifications: object[]) => ({
  lastPromotion: { name: "last", status: { phase: "Succeeded" } },
  freightHistory: [collection(name, ...verifications)],
});
const checked = {
  lastPromotion: { name: "last", status: { phase: "Succeeded", healthChecks: healthChecks() } },
};
const here = { currentlyIn: { prod: { since: ago(3725) } } };
const settled = { ...here, verifiedIn: { prod: {} } };
const turnOf = (name: string, status: object = holding("a", passed)) =>
  stage({ status: { ...status, currentPromotion: { name } } });

describe("Promotions", () => {
  test("a success brings its Freight in, verifies it and lets the next one start, marking first", () => {
    const outcome = pass(turnOf("zz"), {
      promotions: [promotion("zz", "b", "Succeeded"), promotion("aa", "c", "Pending")],
      freight: [freight("b"), freight("a", settled)],
    });
    expect(outcome.status).toMatchObject({
      lastPromotion: { name: "zz" },
      currentPromotion: { name: "aa" },
      freightHistory: [{ id: "id-b", verificationHistory: [{ phase: "Successful" }] }, { id: "id-a" }],
      freightSummary: "b",
      health: { status: "Unknown" },
    });
    expect(outcome.marks).toEqual([
      ["a", { currentlyIn: { prod: null }, verifiedIn: { prod: { longestSoak: "1h2m5s" } } }],
      ["b", { currentlyIn: { prod: { since: ago(0) } }, verifiedIn: { prod: { verifiedAt: ago(0) } } }],
    ]);
    expect(outcome).toMatchObject({
      irreversible: true,
      events: [{ reason: "FreightVerificationSucceeded", about: { kind: "Freight" } }],
    });
  });

  test.each([
    ["failed", [promotion("p", "b", "Failed")], "p", "LastPromotionFailed"],
    ["was aborted on its way", [promotion("p", "b", "Aborted")], "p", "LastPromotionAborted"],
    [
      "never started",
      [promotion("p", "b", "Errored", { status: { startedAt: undefined } })],
      "last",
      "Verified",
    ],
    ["was deleted", [], "last", "Verified"],
  ])("the turn of one that %s ends, and the Freight stays", (_name, promotions, last, reason) => {
    const outcome = pass(turnOf("p"), { promotions });
    expect(outcome).toMatchObject({
      reason,
      status: { lastPromotion: { name: last }, freightHistory: [{ id: "id-a" }] },
    });
    expect(outcome.status.currentPromotion).toBeUndefined();
  });

  test.each([
    ["waits for an older one to be admitted", { creationTimestamp: ago(7200) }, undefined],
    ["does not wait for a newer one", { creationTimestamp: ago(1) }, "admitted"],
    [
      "does not wait for a deleted one",
      { creationTimestamp: ago(7200), deletionTimestamp: ago(1) },
      "admitted",
    ],
  ])("the next in line %s", (_name, metadata, current) => {
    const promotions = [promotion("new", "a", "", { metadata }), promotion("admitted", "b", "Pending")];
    expect(pass(stage(), { promotions }).status.currentPromotion?.name).toBe(current);
  });

  test("each is recorded once, whatever its name and time, and ten are kept", () => {
    const names = "z a y b x c w d v e u f".split(" ");
    const promotions = names.map((name) => promotion(name, name, "Succeeded"));
    const status = names.reduce(
      (before, name) => pass(pass(turnOf(name, before), { promotions }).next, { promotions }).status,
      {},
    );
    expect(status).toMatchObject({
      freightHistory: names
        .slice(2)
        .toReversed()
        .map((name) => ({ id: `id-${name}` })),
    });
  });

  const older = { metadata: { creationTimestamp: ago(9999) } };
  const waiting = [promotion("p", "b", "Pending")];
  test.each<[string, object, Partial<Observed>, string | undefined]>([
    ["the oldest", {}, { promotions: [...waiting, promotion("z", "b", "Pending", older)] }, "z"],
    [
      "by name within a second",
      {},
      { promotions: [promotion("p.9", "b", "Pending"), promotion("p.10", "b", "Pending")] },
      "p.10",
    ],
    ["none without a phase", {}, { promotions: [promotion("p", "b", "")] }, undefined],
    [
      "none during a verification",
      holding("a", running),
      { promotions: waiting, runs: [run("Running")] },
      undefined,
    ],
    [
      "one that runs already, even then",
      holding("a", running),
      { promotions: [promotion("z", "b", "Running"), ...waiting], runs: [run("Running")] },
      "z",
    ],
    ["none before healthy Freight is verified", holding("a"), { promotions: waiting }, undefined],
    [
      "a fix for unhealthy Freight",
      { ...holding("a"), ...checked },
      { promotions: waiting, applications: [application({ health: { status: "Degraded" } })] },
      "p",
    ],
    ["none outside a Project", {}, { promotions: waiting, membershipError: "no label" }, undefined],
    [
      "none while passed Freight could not be marked",
      holding("a", passed),
      { promotions: waiting, effectError: { what: "cannot", cause: "down" } },
      undefined,
    ],
  ])("admits %s", (_name, status, seen, admitted) => {
    expect(pass(stage({ spec: VERIFIED, status }), seen).status.currentPromotion?.name).toBe(admitted);
  });
});

describe("verification", () => {
  const verifying = (verifications: object[], annotations: object = {}) =>
    stage({ spec: VERIFIED, status: holding("a", ...verifications), metadata: { annotations } });

  test("is stored, then asked for, then follows the run that has its id", () => {
    const begun = pass(verifying([]));
    expect(begun).toMatchObject({
      kinds: [],
      irreversible: true,
      verifications: [{ id: "new", phase: "Pending" }],
    });
    const another = run("Successful", { annotations: { [VERIFICATION_ANNOTATION]: "earlier" } });
    expect(pass(begun.next, { runs: [another] })).toMatchObject({ kinds: ["startRun"], wakeAt: NOW });
    const own = run("Running", { annotations: { [VERIFICATION_ANNOTATION]: "new" } });
    expect(pass(begun.next, { runs: [own] })).toMatchObject({
      kinds: [],
      verifications: [{ ...running, id: "new" }],
    });
  });

  test("a run of ours whose verification is not in the history is stopped, and another's is not", () => {
    const kindsWith = (annotations) =>
      pass(verifying([passed]), { runs: [run("Running", { annotations })], freight: [freight("a", settled)] })
        .kinds;
    expect([kindsWith({ "slipway/verification": "lost" }), kindsWith({})]).toEqual([["terminateRun"], []]);
  });

  test("a run is stopped only after a live read, since after an etcd restore its verification may be under way again", () => {
    const passWith = (phase) =>
      pass(verifying([{ ...running, ...passed }]), { runs: [run(phase)], freight: [freight("a", settled)] });
    expect(passWith("Running")).toMatchObject({ kinds: ["terminateRun"], irreversible: true });
    expect(passWith("Successful")).toMatchObject({ kinds: [], irreversible: false });
  });

  test.each([
    [59, "", "VerificationPending"],
    [60, "", "RunNotExecuted"],
    [60, "Running", "VerificationRunning"],
  ])("a run that is %d s old, with the phase %j", (age, phase, reason) => {
    const runs = [run(phase, { creationTimestamp: ago(age) })];
    expect(pass(verifying([running]), { runs, freight: [freight("a", here)] })).toMatchObject({ reason });
  });

  test.each([
    ["Successful", "Verified", "Succeeded", 1],
    ["Failed", "VerificationFailed", "Failed", 0],
    ["Error", "VerificationError", "Errored", 0],
    ["Inconclusive", "VerificationInconclusive", "Inconclusive", 0],
  ])("a run that ends %s", (phase, reason, event, marked) => {
    const seen = { runs: [run(phase)], freight: [freight("a", here)] };
    const outcome = pass(verifying([running]), seen);
    expect(outcome).toMatchObject({
      reason,
      irreversible: true,
      verifications: [{ phase, finishTime: ago(0) }],
    });
    expect(outcome.events).toMatchObject([{ reason: `FreightVerification${event}` }]);
    expect(outcome.marks).toHaveLength(marked);
    expect(pass(outcome.next, seen)).toMatchObject({ statusPatch: undefined, events: [] });
  });

  const pending = { id: "v", phase: "Pending" };
  const failure = { what: "cannot start", cause: "why" };
  test.each<[string, Stage, Partial<Observed>, object]>([
    ["a run that is gone is an error", verifying([running]), {}, { verifications: [{ phase: "Error" }] }],
    [
      "so is one that is refused",
      verifying([pending]),
      { effectError: { ...failure, isRunRejected: true } },
      { verifications: [{ phase: "Error", message: "cannot start: why" }] },
    ],
    [
      "a refusal is stored before any other effect is tried",
      verifying([pending]),
      {
        effectError: { ...failure, isRunRejected: true },
        runs: [run("Running", { annotations: { [VERIFICATION_ANNOTATION]: "earlier" } })],
      },
      { kinds: [], verifications: [{ phase: "Error" }], wakeAt: NOW, error: undefined },
    ],
    [
      "an outage is waited out",
      verifying([pending]),
      { effectError: failure },
      { reason: "ReconcileError", verifications: [pending] },
    ],
    [
      "an abort fails it and stops the run",
      verifying([running], { [KARGO.abort]: "v" }),
      { runs: [run("Running")] },
      {
        kinds: ["terminateRun"],
        verifications: [{ phase: "Failed", message: "Verification aborted by user" }],
      },
    ],
    [
      "a stopped run's success does not count",
      verifying([running], { [KARGO.abort]: '{"id":"v"}' }),
      { runs: [run("Successful")] },
      { kinds: [], verifications: [{ phase: "Failed" }] },
    ],
    [
      "nor does that of a run that somebody else terminated",
      verifying([running]),
      { runs: [run("Successful", {}, { terminate: true })], freight: [freight("a", here)] },
      {
        marks: [],
        verifications: [{ phase: "Inconclusive", message: expect.stringContaining("terminated") }],
      },
    ],
    [
      "an abort of another is ignored",
      verifying([running], { [KARGO.abort]: "w" }),
      { runs: [run("Running")] },
      { verifications: [running] },
    ],
    [
      "it is repeated on request",
      verifying([passed], { [KARGO.reverify]: '{"id":"v","actor":"admin"}' }),
      {},
      { verifications: [{ id: "new", actor: "admin" }, passed] },
    ],
    [
      "but not while it runs",
      verifying([running], { [KARGO.reverify]: "v" }),
      { runs: [run("Running")] },
      { verifications: [running] },
    ],
    [
      "nor for broken JSON",
      verifying([passed], { [KARGO.reverify]: '{"id":"v"' }),
      {},
      { verifications: [passed] },
    ],
    [
      "a later failure revokes nothing",
      verifying([{ id: "w", phase: "Failed" }, passed]),
      { freight: [freight("a", settled)] },
      { kinds: [], reason: "Verified" },
    ],
  ])("%s", (_name, subject, seen, expected) => {
    expect(pass(subject, seen)).toMatchObject(expected as Record<string, unknown>);
  });

  test("health left over from the release before verifies nothing, and Argo CD is asked to look", () => {
    const seen = { applications: [application({ reconciledAt: ago(12) })], freight: [freight("a", here)] };
    expect(pass(stage({ status: { ...holding("a"), ...checked } }), seen)).toMatchObject({
      effects: [
        { patch: { annotations: { [KARGO.argocdContext]: '[{"name":"web","namespace":"argocd"}]' } } },
        { kind: "refreshApplication" },
      ],
      verifications: undefined,
    });
  });

  const request = (value: string, name = "prod") => {
    const vars = [
      { name: "host", value: "${{ ctx.stage }}.test" },
      { name: "steps", value: "${{ outputs.x.y }}" },
    ];
    const analysisRunMetadata = { labels: { team: "a", [KARGO.stage]: "mine" } };
    const verification = { ...VERIFIED.verification, analysisRunMetadata, args: [{ name: "arg", value }] };
    const status = holding("a", pending);
    Object.assign(status.freightHistory[0]!.items["Warehouse/app"], {
      images: [{ repoURL: "web", tag: "1.10" }],
    });
    return runRequest(
      { stage: stage({ name, spec: { vars, verification }, status }), freight: [freight("a"), freight("b")] },
      {
        read: async (_kind, ref) => ({ data: { where: ref.namespace } }),
        sharedNamespace: "shared",
        offload: inlineWorkers([EVALUATE_ARGS]).offload,
      },
      NOW,
    );
  };

  test.each([
    ['${{ configMap("c").where }} ${{ sharedConfigMap("c").where }}', "shop shared"],
    ["http://${{ vars.host }}/${{ ctx.project }}", "http://prod.test/shop"],
    ['${{ imageFrom("web").Tag }}', "1.10"],
    ['${{ quote(imageFrom("web").Tag) }}', "1.10"],
  ])("the argument %s", async (template, value) => {
    expect((await request(template)).args).toEqual({ arg: value });
  });

  test("has the same name at every try", async () => {
    const [first, second] = [await request("x"), await request("x")];
    expect(second.name).toBe(first.name);
  });

  test.each([
    ['${{ imageFrom("api")?.Tag }}', 'the argument "arg" is nil'],
    ['${{ secret("s").where }}', "use valueFrom.secretKeyRef"],
  ])("the argument %s is refused", async (template, why) => {
    await expect(request(template)).rejects.toThrow(why);
  });

  test("the run is tied to its Stage, Freight and Promotion, however long the Stage's name", async () => {
    const name = "s".repeat(253);
    expect(await request("", name)).toMatchObject({
      name: expect.stringMatching(/^s{218}\.\w{26}\.id-a$/),
      key: "v",
      labels: {
        team: "a",
        [KARGO.stage]: expect.stringMatching(/^s{54}-\w{8}$/),
        [KARGO.freightCollection]: "id-a",
      },
      annotations: { [KARGO.stage]: name, [KARGO.promotion]: "last" },
      owners: [{ kind: "Freight", name: "a", uid: "uid-a" }],
    });
  });
});

describe("auto-promotion", () => {
  const on = { autoPromotion: true, freight: [freight("a", settled), freight("b")] };
  const marked = (key: string) => ({ metadata: { annotations: { [key]: "Warehouse/app" } } });
  const held = { autoPromotionHolds: { "Warehouse/app": { freightName: "a", origin: origin() } } };

  test.each<[string, object, Partial<Observed>, string[]]>([
    ["promotes the candidate", {}, {}, ["b"]],
    ["is off without a policy", {}, { autoPromotion: false }, []],
    ["leaves what is there", holding("b", passed), {}, []],
    ["creates no second Promotion", {}, { promotions: [promotion("p", "b", "Pending")] }, []],
    [
      "nor one while a success is being recorded",
      { currentPromotion: { name: "p" } },
      { promotions: [promotion("p", "b", "Succeeded")] },
      [],
    ],
    ["does not repeat a failure", {}, { promotions: [promotion("p", "b", "Errored")] }, []],
    [
      "repeats what last succeeded",
      {},
      { promotions: [promotion("p", "b", "Failed"), promotion("q", "b", "Succeeded")] },
      ["b"],
    ],
    ["waits to learn whether a new Promotion holds", {}, { promotions: [promotion("p", "a", "")] }, []],
    [
      "is held at once",
      {},
      { promotions: [promotion("p", "a", "Pending", marked(KARGO.autoPromotionHold))] },
      [],
    ],
    [
      "is not held by an aborted Promotion",
      { currentPromotion: { name: "p" } },
      { promotions: [promotion("p", "a", "Aborted", marked(KARGO.autoPromotionHold))] },
      ["b"],
    ],
    ["stays held", held, {}, []],
    [
      "resumes at once",
      held,
      { promotions: [promotion("p", "a", "Pending", marked(KARGO.autoPromotionResume))] },
      ["b"],
    ],
  ])("%s", (_name, status, seen, promoted) => {
    expect(
      pass(stage({ status: { ...holding("a", passed), ...status } }), { ...on, ...seen }).promoted,
    ).toEqual(promoted);
  });

  test("a hold is stored with its Promotion, and goes with the policy or the origin", () => {
    const { next } = pass(turnOf("p"), {
      ...on,
      promotions: [promotion("p", "a", "Succeeded", marked(KARGO.autoPromotionHold))],
    });
    expect(next.status.autoPromotionHolds).toMatchObject({
      "Warehouse/app": { freightName: "a", origin: origin(), promotionName: "p" },
    });
    const elsewhere = {
      ...next,
      spec: { ...next.spec, requestedFreight: [{ origin: origin("other"), sources: {} }] },
    };
    for (const { status } of [pass(next), pass(elsewhere, on)])
      expect([status.autoPromotionHolds, status.effectiveAutoPromotionHolds]).toEqual([undefined, undefined]);
  });

  test("wakes when a soak ends", () => {
    const subject = stage({ sources: { stages: ["qa"], requiredSoakTime: "5s" } });
    const seen = {
      ...on,
      freight: [freight("b", { verifiedIn: { qa: {} }, currentlyIn: { qa: { since: ago(2) } } })],
    };
    expect(pass(subject, seen)).toMatchObject({ promoted: [], wakeAt: NOW + 3000 });
    expect(pass(subject, seen, NOW + 2999).promoted).toEqual([]);
    expect(pass(subject, seen, NOW + 3000).promoted).toEqual(["b"]);
  });
});

test("a Stage without steps passes on what is available, and forgets what it held", () => {
  const subject = stage({
    sources: { stages: ["qa"] },
    spec: { promotionTemplate: undefined },
    status: { ...holding("a"), later: "kept" },
  });
  const outcome = pass(subject, { freight: [freight("a", here), freight("b", { verifiedIn: { qa: {} } })] });
  expect(outcome.marks).toEqual([
    ["a", { currentlyIn: { prod: null } }],
    ["b", { verifiedIn: { prod: { verifiedAt: ago(0) } } }],
  ]);
  expect(outcome.status).toEqual({
    conditions: [expect.objectContaining({ type: "Ready", status: "True" })],
    freightSummary: "N/A",
    observedGeneration: 1,
    later: "kept",
  });
});

test("a deleted Stage leaves no trace before it lets go", () => {
  const subject = stage({ metadata: { deletionTimestamp: ago(0), finalizers: ["other", KARGO.finalizer] } });
  const seen = {
    freight: [freight("a", { ...settled, approvedFor: { prod: {}, qa: {} } }), freight("b")],
    runs: [run("Running")],
  };
  expect(pass(subject, seen).effects).toMatchObject([
    { patch: { currentlyIn: { prod: null }, verifiedIn: { prod: null }, approvedFor: { prod: null } } },
    { kind: "deleteRun" },
    { patch: { finalizers: ["other"] } },
  ]);
});

test("a settled Stage causes no write", () => {
  const seen = { autoPromotion: true, freight: [freight("a", settled)] };
  const first = pass(
    stage({ status: holding("a", passed), metadata: { annotations: { [KARGO.refresh]: "x" } } }),
    seen,
  );
  expect(first.status).toMatchObject({ observedGeneration: 1, lastHandledRefresh: "x" });
  expect(pass(first.next, seen, NOW + 600_000)).toMatchObject({
    effects: [],
    statusPatch: undefined,
    irreversible: false,
  });
});

test("a failure that goes on causes no more writes, though its words change", () => {
  const failing = (subject: Stage, cause: string) =>
    pass(subject, { effectError: { what: "cannot", cause } });
  const { next, message } = failing(stage(), "at noon");
  expect(message).toBe("cannot: at noon");
  expect(failing(next, "at one").statusPatch).toBeUndefined();
  expect(pass(next).status.conditions.map(({ type }) => type)).not.toContain("Reconciling");
});

const steps = (...list: object[]) => ({ spec: { promotionTemplate: { spec: { steps: list } } } });
test.each<[Record<string, object>, string]>([
  [{ sources: { direct: true, requiredSoakTime: "1d" } }, "no unit for days or weeks; write 24h"],
  [{ sources: { direct: true, stages: ["prod"] } }, "upstream of itself"],
  [
    { sources: { direct: true, autoPromotionOptions: { selectionPolicy: "MatchUpstream" } } },
    "exactly one upstream",
  ],
  [
    { spec: { requestedFreight: [0, 1].map(() => ({ origin: origin(), sources: { direct: true } })) } },
    "requested twice",
  ],
  [
    steps({ uses: "copy" }, { task: { name: "t" }, config: {} }),
    "steps[1]: a step that names a task cannot have config",
  ],
  [steps({ as: "nothing" }), "exactly one of uses and task"],
  [{ spec: { verification: {} } }, "at least one of analysisTemplates"],
])("an invalid Stage promotes nothing: %j", (fields, error) => {
  expect(pass(stage(fields), { autoPromotion: true, freight: [freight("a")] })).toMatchObject({
    reason: "InvalidSpec",
    message: expect.stringContaining(error),
    promoted: [],
  });
});

test("an empty Stage names a Warehouse that is missing", () => {
  expect(pass(stage(), { missingWarehouses: ["app"] })).toMatchObject({
    reason: "NoFreight",
    message: expect.stringContaining('"app" does not exist'),
    status: { freightSummary: "0/1 Fulfilled" },
  });
});

describe("a closed Stage", () => {
  const frozen = { annotations: { [FROZEN_ANNOTATION]: "sale" } };
  const rollback = { metadata: { annotations: { [KARGO.rollback]: "true" } } };
  const history = { freightHistory: [collection("b"), collection("a", passed)] };

  test("queues no Promotion, says why, and wakes when its window opens", () => {
    const windows = '[{kind: allow, schedule: "2 12 * * *", duration: 1h}]';
    const subject = stage({ metadata: { annotations: { [WINDOWS_ANNOTATION]: windows } } });
    const seen = { autoPromotion: true, freight: [freight("a")] };
    const closed = pass(subject, seen);
    expect([closed.promoted, closed.wakeAt]).toEqual([[], NOW + 120_000]);
    expect(closed.status.conditions).toContainEqual(
      expect.objectContaining({
        type: "Held",
        message: "the promotion windows are closed until 2026-01-01T12:02:00Z",
      }),
    );
    const opened = pass(closed.next, seen, NOW + 120_000);
    expect([opened.promoted, opened.status.conditions.map(({ type }) => type).includes("Held")]).toEqual([
      ["a"],
      false,
    ]);
  });

  test("stays closed if its windows cannot be read", () => {
    const subject = stage({ metadata: { annotations: { [WINDOWS_ANNOTATION]: "weekdays" } } });
    expect(pass(subject, { autoPromotion: true, freight: [freight("a")] })).toMatchObject({
      reason: "InvalidSpec",
      promoted: [],
    });
  });

  test.each([
    ["keeps a person's Promotion waiting", [promotion("p", "c", "Pending")], undefined],
    ["lets a running one finish", [promotion("p", "c", "Running")], "p"],
    [
      "lets a rollback past the queue",
      [promotion("p", "c", "Pending"), promotion("q", "a", "Pending", rollback)],
      "q",
    ],
    ["but not one to Freight that never passed", [promotion("p", "c", "Pending", rollback)], undefined],
  ])("%s", (_name, promotions, admitted) => {
    expect(
      pass(stage({ metadata: frozen, status: history }), { promotions }).status.currentPromotion?.name,
    ).toBe(admitted);
  });
});

describe("auto-rollback", () => {
  const ended = (phase: string, message?: string) => ({ id: "v2", phase, message });
  const after = (outcome: string, tried: string, ...freightHistory: object[]) => ({
    lastPromotion: { name: "last", status: { phase: outcome, freightCollection: collection(tried) } },
    freightHistory,
  });
  const [good, bad] = [collection("a", passed), collection("b", ended("Failed"))];
  const failed = after("Succeeded", "b", bad, good);
  const undoing = { metadata: { annotations: { "slipway/rollback-of": "last" } } };

  test.each<[string, object, Partial<Observed>, string[]]>([
    ["goes back to what last passed", failed, {}, ["a"]],
    [
      "past what failed in between",
      after("Succeeded", "c", collection("c", ended("Failed")), bad, good),
      {},
      ["a"],
    ],
    [
      "past what passed and then failed",
      after(
        "Succeeded",
        "c",
        collection("c", ended("Failed")),
        collection("b", ended("Failed"), passed),
        good,
      ),
      {},
      ["a"],
    ],
    [
      "even on a later visit",
      after("Succeeded", "c", collection("c", ended("Failed")), bad, collection("b", passed), good),
      {},
      ["a"],
    ],
    ["is off without a policy", failed, { autoRollback: undefined }, []],
    ["needs something that passed", after("Succeeded", "b", bad), {}, []],
    ["and that still exists", failed, { freight: [freight("b")] }, []],
    ["leaves an Error alone", after("Succeeded", "b", collection("b", ended("Error")), good), {}, []],
    [
      "unless asked",
      after("Succeeded", "b", collection("b", ended("Error")), good),
      { autoRollback: { onVerification: ["Error"] } },
      ["a"],
    ],
    [
      "leaves a person's abort alone",
      after("Succeeded", "b", collection("b", ended("Failed", "Verification aborted by user")), good),
      {},
      [],
    ],
    [
      "and Freight that passed before",
      after("Succeeded", "b", collection("b", ended("Failed"), passed), good),
      {},
      [],
    ],
    ["leaves a failed Promotion alone", after("Errored", "b", good), {}, []],
    [
      "unless that is asked too",
      after("Errored", "b", good),
      { autoRollback: { onPromotion: ["Errored"] } },
      ["a"],
    ],
    [
      "does not undo its own failure",
      after("Errored", "a", bad, good),
      { autoRollback: { onPromotion: ["Errored"] } },
      [],
    ],
    [
      "nor its own failed verification",
      after("Succeeded", "a", collection("a", ended("Failed")), bad, good),
      {},
      [],
    ],
    [
      "asks once",
      failed,
      { promotions: [promotion("r", "a", "Errored", { ...undoing, status: { startedAt: undefined } })] },
      [],
    ],
    ["gives way to a queued fix", failed, { promotions: [promotion("p", "c", "Pending")] }, []],
  ])("%s", (_name, status, seen, expected) => {
    const { effects } = pass(stage({ status }), {
      autoRollback: {},
      freight: ["a", "b", "c"].map((name) => freight(name)),
      ...seen,
    });
    expect(
      effects.flatMap((effect) => (effect.kind === "rollBack" ? [effect.freight.metadata.name] : [])),
    ).toEqual(expected);
  });
});
