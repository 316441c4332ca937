import { beforeAll, expect, test } from "@jest/globals";
import { collectionPath } from "@slipway/kube";
import { apiVersionOf, Freight, type Kind, Promotion, PromotionTask, Role, Stage } from "@slipway/resources";
import {
  createProject,
  describeWithSandbox,
  eventually,
  freightDraft,
  type Namespace,
  shared,
} from "../support/index.ts";
import { userWithRole } from "../support/user.ts";

const STAGES_SERVICE = "--as=system:serviceaccount:slipway-system:slipway-stages";

const origin = { kind: "Warehouse", name: "shop" };
const direct = { origin, sources: { direct: true } };
const image = { repoURL: "127.0.0.1:1/shop", tag: "1.0.0" };
const step = { uses: "compose-output", config: { a: 1 } };
const task = { task: { name: "release" } };

const requesting = (...requestedFreight) => ({ spec: { requestedFreight } });
const running = (...steps) => ({
  spec: { requestedFreight: [direct], promotionTemplate: { spec: { steps } } },
});
const matching = (sources) =>
  requesting({ origin, sources: { ...sources, autoPromotionOptions: { selectionPolicy: "MatchUpstream" } } });
const names = (count: number, length: number) =>
  Array.from({ length: count }, (_, n) => `${n}`.padStart(length, "a"));

/** In a shard that nobody serves, so that the service leaves it as the test made it. */
const idle = (name: string) => ({ name, labels: { "kargo.akuity.io/shard": "nobody" } });
const promotion = (name: string, stage: string) => ({
  apiVersion: apiVersionOf(Promotion),
  kind: "Promotion",
  metadata: idle(name),
  spec: { stage, freight: "abc" },
});

describeWithSandbox("admission", () => {
  let project: Namespace;
  beforeAll(async () => {
    project = await createProject(shared);
  });

  const tryToCreate = (kind: Kind, body: object) =>
    shared.client.call({
      method: "POST",
      path: collectionPath(kind, project.name),
      query: { dryRun: "All" },
      body: { apiVersion: apiVersionOf(kind), kind: kind.kind, metadata: { name: "tried" }, ...body },
    });

  test.each<[string, Kind, object]>([
    ["steps with no alias", Stage, running(step, step, task, { ...step, as: "" }, { ...step, as: "" })],
    ["an alias that only starts like a reserved one", Stage, running({ ...step, as: "step-1a" })],
    [
      "the most steps, each with a long alias",
      Stage,
      running(...names(200, 100).map((as) => ({ ...step, as }))),
    ],
    [
      "the most origins, with the longest names",
      Stage,
      requesting(...names(64, 253).map((name) => ({ ...direct, origin: { ...origin, name } }))),
    ],
    ["MatchUpstream with one upstream", Stage, matching({ stages: ["test"], direct: false })],
    ["a Promotion with no steps", Promotion, { spec: { stage: "test", freight: "abc" } }],
    ["a Promotion of an origin", Promotion, { spec: { stage: "test", origin } }],
    [
      "Freight of one generic artifact",
      Freight,
      { origin, artifacts: [{ subscriptionName: "a", version: "1" }] },
    ],
  ])("accepts %s", async (_name, kind, body) => {
    expect(await tryToCreate(kind, body)).toMatchObject(body as Record<string, unknown>);
  });

  test.each<[string, Kind, object, string]>([
    ["an origin requested twice", Stage, requesting(direct, direct), "requested twice"],
    ["a Stage that requests nothing", Stage, requesting(), "at least 1 items"],
    ["MatchUpstream with two upstreams", Stage, matching({ stages: ["a", "b"] }), "exactly one upstream"],
    ["MatchUpstream with none", Stage, matching({}), "exactly one upstream"],
    ["MatchUpstream with direct", Stage, matching({ stages: ["a"], direct: true }), "no direct"],
    ["an alias used twice", Stage, running({ ...step, as: "a" }, { ...task, as: "a" }), "same alias"],
    ["a reserved alias", Stage, running({ ...step, as: "task-12" }), "reserved"],
    ["a step with both uses and task", Stage, running({ ...step, ...task }), "exactly one of uses and task"],
    ["a step with neither", Stage, running({ as: "a" }), "exactly one of uses and task"],
    ["if on a task step", Stage, running({ ...task, if: "${{ true }}" }), "cannot have if"],
    ["retry on a task step", Stage, running({ ...task, retry: {} }), "cannot have if"],
    ["a task within a task", PromotionTask, { spec: { steps: [task] } }, "cannot call another task"],
    [
      "a reserved alias in a task",
      PromotionTask,
      { spec: { steps: [{ ...step, as: "step-1" }] } },
      "reserved",
    ],
    ["a Promotion of nothing", Promotion, { spec: { stage: "a" } }, "exactly one of freight and origin"],
    [
      "a Promotion of both",
      Promotion,
      { spec: { stage: "a", freight: "b", origin } },
      "exactly one of freight",
    ],
    ["empty Freight", Freight, { origin, images: [] }, "at least one"],
  ])("refuses %s", async (_name, kind, body, complaint) => {
    await expect(tryToCreate(kind, body)).rejects.toThrow(complaint);
  });

  test.concurrent(
    "Freight's contents cannot be changed, added to or removed, and its alias can",
    async () => {
      const here = await createProject(shared);
      const artifacts = [{ subscriptionName: "a", version: "1", metadata: { size: 1 } }];
      const { metadata } = await here.create(Freight, freightDraft("shop", { images: [image], artifacts }));
      for (const change of [
        { images: [{ ...image, tag: "6.6.6" }] },
        { images: null },
        { charts: [{ name: "shop" }] },
        { artifacts: [{ ...artifacts[0], version: "2" }] },
        { origin: { name: "other" } },
      ])
        await expect(here.patch(Freight, metadata.name, change)).rejects.toThrow("cannot be changed");
      expect(await here.patch(Freight, metadata.name, { alias: "fine" })).toMatchObject({ alias: "fine" });
    },
  );

  test.concurrent("only the service fills a Promotion in, and not even it redirects one", async () => {
    const here = await createProject(shared);
    await here.create(Promotion, { metadata: idle("p"), spec: { stage: "test", origin } });
    const asService = (spec: object) =>
      here.kubectl([
        STAGES_SERVICE,
        "patch",
        "promotion",
        "p",
        "--type=merge",
        "-p",
        JSON.stringify({ spec }),
      ]);

    await asService({ steps: [step], vars: [{ name: "a" }], origin: null, freight: "abc" });
    for (const spec of [{ steps: [{ uses: "http" }] }, { steps: null }, { vars: [{ name: "b" }] }])
      await expect(here.patch(Promotion, "p", { spec })).rejects.toThrow("come from its Stage");
    for (const spec of [{ stage: "prod" }, { freight: "def" }, { freight: null, origin }])
      await expect(asService(spec)).rejects.toThrow("cannot be changed");
  });

  test.concurrent.each(["Pending", "Succeeded"])("a %s Promotion can only be respelt", async (phase) => {
    const here = await createProject(shared);
    const empty = { if: "", continueOnError: false, vars: [{ name: "v", value: "" }] };
    const written = { ...step, ...empty, as: "a", retry: { timeout: "5m", errorThreshold: 0 } };
    const respelt = { ...step, as: "a", retry: { timeout: "5m0s" }, vars: [{ name: "v" }] };
    await here.create(Promotion, {
      metadata: idle("p"),
      spec: { stage: "test", freight: "abc", vars: [], steps: [written] },
    });
    await here.patch(Promotion, "p", { status: { phase } }, "status");
    const move = (spec) =>
      here.patch(Promotion, "p", { metadata: { labels: { "kargo.akuity.io/shard": "another" } }, spec });

    const otherSteps = [
      { uses: "http" },
      { as: "b" },
      { if: "${{ false }}" },
      { config: { a: 2 } },
      { continueOnError: true },
      { retry: {} },
      { retry: { timeout: "6m" } },
      { retry: { timeout: "5m", errorThreshold: 2 } },
      { vars: [{ name: "v", value: "x" }] },
      task,
    ].map((change) => ({ steps: [{ ...respelt, ...change }] }));
    for (const spec of [...otherSteps, { steps: [respelt, step] }, { vars: [{ name: "b" }] }])
      await expect(move(spec)).rejects.toThrow("come from its Stage");
    await move({ vars: null, steps: [respelt] });
  });

  test.concurrent("a Promotion is made, changed and deleted only with promote on its Stage", async () => {
    const here = await createProject(shared);
    const apiGroups = [Stage.group];
    await here.create(Role, {
      metadata: { name: "tester" },
      rules: [
        { apiGroups, resources: ["promotions", "promotions/status"], verbs: ["*"] },
        { apiGroups, resources: ["stages"], resourceNames: ["test"], verbs: ["promote"] },
      ],
    });
    const tester = await userWithRole(here, "tester", ["create", "promotions"]);
    const abort = (name: string) =>
      tester(["annotate", "promotion", name, "kargo.akuity.io/abort=terminate"]);
    await here.create(Promotion, promotion("theirs", "prod"));

    await expect(tester(["create", "-f-"], promotion("mine", "prod"))).rejects.toThrow("verb promote");
    await expect(abort("theirs")).rejects.toThrow("verb promote");
    await expect(tester(["delete", "promotion", "theirs"])).rejects.toThrow("verb promote");

    await tester(["create", "-f-"], promotion("mine", "test"));
    await abort("mine");
    const forged = JSON.stringify({ status: { phase: "Pending" } });
    await expect(
      tester(["patch", "promotion", "mine", "--subresource=status", "--type=merge", "-p", forged]),
    ).rejects.toThrow("only a controller");
    await tester(["delete", "promotion", "mine"]);
  });

  test.concurrent("the garbage collector deletes Promotions with their Stage", async () => {
    const here = await createProject(shared);
    const { apiVersion, kind, metadata } = await here.create(Stage, {
      metadata: idle("test"),
      ...running(step),
    });
    const ownerReferences = [{ apiVersion, kind, name: "test", uid: metadata.uid }];
    await here.create(Promotion, { ...promotion("p", "test"), metadata: { ...idle("p"), ownerReferences } });
    await here.delete(Stage, "test");
    await eventually(async () => expect(await here.list(Promotion)).toEqual([]));
  });

  test.concurrent(
    "the service cannot touch a namespace that is no Project's, or make other Roles",
    async () => {
      const [plain, here] = await Promise.all([shared.namespace(), createProject(shared)]);
      const applyRole = (namespace: Namespace, name: string) =>
        namespace.kubectl(
          [STAGES_SERVICE, "apply", "--server-side", "-f-"],
          JSON.stringify({ apiVersion: apiVersionOf(Role), kind: "Role", metadata: { name } }),
        );
      for (const args of [
        ["delete", "namespace", plain.name],
        ["label", "namespace", plain.name, "kargo.akuity.io/project=true"],
      ])
        await expect(shared.kubectl([STAGES_SERVICE, ...args])).rejects.toThrow("only a Project's namespace");
      await expect(applyRole(plain, "kargo-admin")).rejects.toThrow("only in a Project's namespace");
      await expect(applyRole(here, "another")).rejects.toThrow("forbidden");
    },
  );
});
