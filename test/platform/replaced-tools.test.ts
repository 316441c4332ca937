import { expect, test } from "@jest/globals";
import { findTool } from "@slipway/cluster/find-tool";
import {
  ARGO_ROLLOUTS,
  ARGOCD_COMMENTER,
  Deployment,
  KARGO_CONTROLLER,
  Lease,
  LIFECYCLE_AGENT,
  Rollout,
  SHIPPER,
} from "@slipway/resources";
import { App, describeWithSandbox, eventually, rolloutManifest, shared } from "../support/index.ts";
import { createController, grant, grantStatus } from "../support/replaced-tool.ts";

/** The tool under a name of one test's own, which the sandbox's services do not look for. */
const knownBy = (tool, kind, name, account?: string) => ({
  ...tool,
  indicators: [{ kind, fieldSelector: `metadata.name=${name}`, account }],
});
const expectFound = (tool, everywhere, namespaces = {}) =>
  eventually(async () =>
    expect(await findTool(shared.client, tool)).toEqual({
      everywhere,
      namespaces: new Map(Object.entries(namespaces)),
    }),
  );

describeWithSandbox("a sign of a replaced tool", () => {
  test.each([ARGO_ROLLOUTS, KARGO_CONTROLLER, SHIPPER, ARGOCD_COMMENTER, LIFECYCLE_AGENT])(
    "counts only where $name has the rights to act",
    async (real) => {
      const ns = await shared.namespace();
      const [tool, indicator] = [knownBy(real, Deployment, ns.name), `Deployment ${ns.name}/${ns.name}`];
      await createController(ns, ns.name);
      await expectFound(tool, undefined);
      await grantStatus(ns, ns.name, real.reconciles, ns.name);
      await expectFound(tool, undefined, real === LIFECYCLE_AGENT ? {} : { [ns.name]: indicator });
      await grantStatus(ns, ns.name, real.reconciles);
      await expectFound(tool, indicator);
    },
  );

  test("counts for the namespace in its arguments only once that namespace has let it in", async () => {
    const [ns, other] = await Promise.all([shared.namespace(), shared.namespace()]);
    const tool = knownBy(ARGO_ROLLOUTS, Deployment, ns.name);
    await createController(ns, ns.name, ["--namespaced", "--namespace", other.name]);
    await grantStatus(ns, ns.name, Rollout, ns.name);
    await expectFound(tool, undefined);
    await grantStatus(ns, ns.name, Rollout, other.name);
    await expectFound(tool, undefined, { [other.name]: `Deployment ${ns.name}/${ns.name}` });
  });

  test.each(["renamed", "usual"])(
    "that is a Lease counts by the rights of the %s account",
    async (account) => {
      const ns = await shared.namespace();
      const tool = knownBy(ARGO_ROLLOUTS, Lease, ns.name, "usual");
      await Promise.all([createController(ns, "renamed"), createController(ns, "bystander")]);
      await grantStatus(ns, "bystander", Rollout);
      await ns.create(Lease, { metadata: { name: ns.name }, spec: { holderIdentity: "renamed-5d8f-x2x_1" } });
      await expectFound(tool, undefined);
      await grantStatus(ns, account, Rollout);
      await expectFound(tool, `Lease ${ns.name}/${ns.name}`);
    },
  );

  test("that watches the whole cluster counts in each namespace where it may write", async () => {
    const [home, a, b, closed] = await Promise.all([1, 2, 3, 4].map(() => shared.namespace()));
    const [tool, indicator] = [
      knownBy(ARGO_ROLLOUTS, Lease, home.name, "usual"),
      `Lease ${home.name}/${home.name}`,
    ];
    await home.create(Lease, { metadata: { name: home.name }, spec: {} });
    for (const ns of [a, b, closed])
      await ns.create(Rollout, rolloutManifest({ canary: {} }, { replicas: 0 }));
    for (const ns of [a, b]) await grantStatus(home, "usual", Rollout, ns.name);
    await expectFound(tool, undefined);
    await grant(home, "usual", { apiGroups: [Rollout.group], resources: [Rollout.plural], verbs: ["watch"] });
    await expectFound(tool, undefined, { [a.name]: indicator, [b.name]: indicator });
  });

  test("that a tenant makes stops nothing outside the tenant's namespace, and is reported", async () => {
    const [imitator, { ns: tenant }] = await Promise.all([shared.namespace(), App.prepare(shared, {})]);
    for (const ns of [imitator, tenant]) await createController(ns, "argo-rollouts");
    await imitator.create(Lease, { metadata: { name: "argo-rollouts-controller-lock" }, spec: {} });
    await grantStatus(tenant, "argo-rollouts", Rollout, tenant.name);
    const standingBack = (namespace) =>
      shared.metric("analysis", "slipway_standing_back", `tool="Argo Rollouts",only_in="${namespace}"`);
    await eventually(async () => expect(await standingBack(tenant.name)).toBe(1));
    expect([await standingBack(""), await standingBack(imitator.name)]).toEqual([0, 0]);

    for (const ns of [tenant, imitator])
      await ns.create(Rollout, rolloutManifest({ canary: {} }, { replicas: 0 }));
    await imitator.expectToReach(Rollout, "web", { status: { phase: "Healthy" } });
    expect((await tenant.get(Rollout, "web")).status).toBeUndefined();

    for (const ns of [imitator, tenant]) await ns.delete(Deployment, "argo-rollouts");
    await imitator.delete(Lease, "argo-rollouts-controller-lock");
    await tenant.expectToReach(Rollout, "web", { status: { phase: "Healthy" } });
    expect(await standingBack(tenant.name)).toBe(0);
  });
});
