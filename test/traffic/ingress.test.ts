import { expect, test } from "@jest/globals";
import { Ingress, Rollout } from "@slipway/resources";
import { writesOfIdlePasses } from "../support/recorded-states.ts";
import { App, describeWithSandbox, eventually, rolloutManifest, shared } from "../support/index.ts";

const pause = { pause: {} };
const services = { stableService: "stable", canaryService: "canary" };
const path = (prefix, name, port) => ({
  path: prefix,
  pathType: "Prefix",
  backend: { service: { name, port } },
});
const rule = (host, ...paths) => ({ host, http: { paths } });
const usersRule = rule("admin.example", path("/", "admin", { number: 80 }));

describeWithSandbox("NGINX", () => {
  test.concurrent(
    "waits for its Ingress, then keeps a weighted twin for as long as it is named",
    async () => {
      const nginx = { stableIngress: "site", additionalIngressAnnotations: { "canary-by-header": "x-qa" } };
      const strategy = {
        canary: { ...services, trafficRouting: { nginx }, steps: [{ setWeight: 25 }, pause] },
      };
      const app = await App.prepare(shared, strategy);
      await app.ns.create(Rollout, rolloutManifest(strategy));
      await app.expectStatus({
        phase: "Degraded",
        message: expect.stringMatching(/^InvalidSpec: .*Ingress "site" not found/),
      });

      const common = { ingressClassName: "nginx", tls: [{ hosts: ["web.example"], secretName: "tls" }] };
      const rules = [usersRule, rule("web.example", path("/", "stable", { number: 80 }))];
      const site = await app.ns.create(Ingress, { metadata: { name: "site" }, spec: { ...common, rules } });
      await app.expectStatus({ phase: "Healthy" });
      await app.release("v2");
      await app.expectStatus({ phase: "Paused" });

      const twin = {
        metadata: {
          annotations: {
            "nginx.ingress.kubernetes.io/canary": "true",
            "nginx.ingress.kubernetes.io/canary-weight": "25",
            "nginx.ingress.kubernetes.io/canary-by-header": "x-qa",
          },
        },
        spec: { ...common, rules: [rule("web.example", path("/", "canary", { number: 80 }))] },
      };
      await app.ns.expectToReach(Ingress, "web-site-canary", twin);
      expect(await writesOfIdlePasses(app)).toEqual([]);
      await app.ns.delete(Ingress, "web-site-canary");
      await app.ns.expectToReach(Ingress, "web-site-canary", twin);

      await app.edit({ strategy: { canary: { trafficRouting: null } } });
      await eventually(async () => expect(await app.ns.list(Ingress)).toEqual([site]));
    },
  );
});

describeWithSandbox("ALB", () => {
  const ACTION = "alb.ingress.kubernetes.io/actions.root";
  const byAction = (name) => path("/", name, { name: "use-annotation" });

  test.concurrent(
    "swaps ping and pong, routes by header, repairs drift and releases the Ingress",
    async () => {
      const strategy = {
        canary: {
          pingPong: { pingService: "ping", pongService: "pong" },
          trafficRouting: {
            alb: { ingress: "site", rootService: "root", servicePort: 80 },
            managedRoutes: [{ name: "qa" }],
          },
          steps: [
            { setWeight: 25 },
            {
              setHeaderRoute: { name: "qa", match: [{ headerName: "x-qa", headerValue: { exact: "yes" } }] },
            },
            pause,
          ],
        },
      };
      const app = await App.prepare(shared, strategy);
      const annotations = { "alb.ingress.kubernetes.io/scheme": "internal" };
      const rules = [usersRule, rule("web.example", byAction("root"))];
      await app.ns.create(Ingress, { metadata: { name: "site", annotations }, spec: { rules } });
      await app.ns.create(Rollout, rolloutManifest(strategy));
      const { canary } = await app.expectStatus({ phase: "Healthy" });
      const [first, second] = canary.stablePingPong === "ping" ? ["ping", "pong"] : ["pong", "ping"];

      const expectIngress = (weights, wantedRules) =>
        eventually(async () => {
          const { metadata, spec } = await app.ns.get(Ingress, "site");
          const groups = JSON.parse(metadata.annotations[ACTION]).ForwardConfig.TargetGroups;
          expect(Object.fromEntries(groups.map(({ ServiceName, Weight }) => [ServiceName, Weight]))).toEqual(
            weights,
          );
          expect(spec.rules).toEqual(wantedRules);
          return metadata.annotations;
        });
      const midway = [
        { [first]: 75, [second]: 25 },
        [usersRule, rule("web.example", byAction("qa"), byAction("root"))],
      ];

      await app.release("v2");
      await app.expectStatus({ phase: "Paused" });
      await expectIngress(...midway);
      expect(await writesOfIdlePasses(app)).toEqual([]);
      await app.ns.patch(Ingress, "site", { metadata: { annotations: { [ACTION]: null } }, spec: { rules } });
      await expectIngress(...midway);

      await app.editStatus({ pauseConditions: null });
      await app.expectStatus({ phase: "Healthy", stableRS: await app.hash("v2") });
      await expectIngress({ [first]: 0, [second]: 100 }, rules);
      await app.expectSelectors({ [second]: "v2" });

      await app.ns.delete(Rollout, "web");
      expect(await expectIngress({ [second]: 100 }, rules)).toEqual({
        ...annotations,
        [ACTION]: expect.any(String),
      });
    },
  );
});
