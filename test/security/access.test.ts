import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { RolloutServiceService } from "@slipway/api/analysis";
import { ResourceServiceService } from "@slipway/api/gateway";
import { INSTANCE_ID_LABEL, POD_HASH_LABEL, Rollout, Service } from "@slipway/resources";
import { ensureTools, ToolUnavailableError } from "@slipway/sandbox";
import { build } from "esbuild";
import { serviceToken } from "../support/grpc.ts";
import {
  describeWithSandbox,
  eventually,
  launch,
  type Namespace,
  shared,
  succeeded,
} from "../support/index.ts";

const tools = await ensureTools(["grpcurl"]).catch((error: unknown) => {
  if (!(error instanceof ToolUnavailableError) || process.env.CI) throw error;
  return undefined;
});
const skipReason = process.env.TEST_SKIP_REASON ?? (tools ? undefined : "grpcurl could not be installed");

const ROLLOUTS = "slipway.analysis.v1.RolloutService";
const WATCH_RESOURCES = "slipway.gateway.v1.ResourceService/WatchResources";
const ROUTE = "slipway.traffic.v1.RouteService/Route";
const ROLLOUT_METHODS = [ResourceServiceService, RolloutServiceService].flatMap((service) =>
  Object.values(service).map(({ path }) => path.slice(1)),
);

interface Request {
  readonly token?: string;
  readonly body?: object;
  readonly service?: string;
  readonly header?: string;
}

function grpcurl(args: string[], { token, body, service = "gateway", header }: Request = {}) {
  const headers = [token && `authorization: Bearer ${token}`, header].flatMap((each) =>
    each ? ["-H", each] : [],
  );
  return launch(tools!.grpcurl, [
    `-cacert=${shared.env.SLIPWAY_CA_FILE}`,
    "-max-time=30",
    ...headers,
    ...(body ? ["-d", JSON.stringify(body)] : []),
    `127.0.0.1:${shared.process(service).ports.grpc}`,
    ...args,
  ]);
}

/** The call's status code. A stream counts as "OK" once it has sent something. */
async function codeOf(method: string, request: Request) {
  const { child, finished } = grpcurl([method], request);
  child.stdout.once("data", () => child.kill());
  const { stdout, stderr } = await finished;
  return stdout === "" ? (/Code: (\w+)/.exec(stderr)?.[1] ?? stderr) : "OK";
}

async function tokenOf(namespace: string, account: string) {
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
  const reply = await shared.client.call<{ status: { token: string } }>({
    method: "POST",
    path,
    body: { spec: {} },
  });
  return reply.status.token;
}

/** The token of a new ServiceAccount, which may use these verbs on the Rollouts of its namespace. */
async function account({ name: namespace }: Namespace, name: string, verbs: string[]) {
  const post = (api: string, plural: string, body: object = {}) =>
    shared.client.call({
      method: "POST",
      path: `${api}/namespaces/${namespace}/${plural}`,
      body: { metadata: { name }, ...body },
    });
  const rbac = "/apis/rbac.authorization.k8s.io/v1";
  const rule = { apiGroups: ["argoproj.io"], resources: ["rollouts", "rollouts/status"], verbs };
  await post("/api/v1", "serviceaccounts");
  await post(rbac, "roles", { rules: verbs.length > 0 ? [rule] : [] });
  await post(rbac, "rolebindings", {
    subjects: [{ kind: "ServiceAccount", name, namespace }],
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name },
  });
  const token = await tokenOf(namespace, name);
  // The services cache refusals too, so the right must be in force before they first ask.
  if (verbs.length > 0) {
    const as = `system:serviceaccount:${namespace}:${name}`;
    await eventually(() => shared.kubectl(["auth", "can-i", "get", "rollouts", "-n", namespace, "--as", as]));
  }
  return token;
}

function rollout(name: string, labels: object = {}, canary: object = {}) {
  return {
    metadata: { name, labels },
    spec: {
      replicas: 1,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name: "app", image: "app:1" }] },
      },
      strategy: { canary },
    },
  };
}

describeWithSandbox(
  "access to the API",
  () => {
    let ns: Namespace;
    let tokens: Record<"admin" | "operator" | "viewer" | "nobody", string>;

    function bodyFor(method: string) {
      const namespace = ns.name;
      if (method === WATCH_RESOURCES) return { namespace, group: "argoproj.io", kind: "Rollout" };
      if (method.endsWith("/FreezeRollouts")) return { freeze: { namespace } };
      if (/\/(List|Watch)Rollouts$/.test(method)) return { namespace };
      return { namespace, name: "web", ...(method.endsWith("/SetImage") && { images: { app: "app:2" } }) };
    }

    beforeAll(async () => {
      ns = await shared.namespace();
      const reading = ["get", "list", "watch"];
      const [operator, viewer, nobody] = await Promise.all([
        account(ns, "operator", [...reading, "patch"]),
        account(ns, "viewer", reading),
        account(ns, "nobody", []),
        ns.create(Rollout, rollout("web")),
      ]);
      tokens = { admin: shared.env.SLIPWAY_TOKEN, operator, viewer, nobody };
      await ns.expectToReach(Rollout, "web", { status: { phase: "Healthy" } });
    });

    test("lists, describes and reports health without a token", async () => {
      const listed = await succeeded(grpcurl(["list"]).finished);
      expect(listed.trim().split("\n")).toEqual([
        "grpc.health.v1.Health",
        "grpc.reflection.v1.ServerReflection",
        ROLLOUTS,
        "slipway.analysis.v1.RunQueryService",
        "slipway.analysis.v1.ShadowService",
        "slipway.gateway.v1.DashboardService",
        "slipway.gateway.v1.ResourceService",
        "slipway.gateway.v1.TimelineService",
        "slipway.ibu.v1.UpgradeService",
        "slipway.stages.v1.StageService",
        "slipway.traffic.v1.TrafficTargetService",
        "slipway.why.v1.WhyService",
      ]);
      expect(await succeeded(grpcurl(["describe", ROLLOUTS]).finished)).toContain("rpc PromoteRollout");
      const health = await succeeded(grpcurl(["grpc.health.v1.Health/Check"]).finished);
      expect(JSON.parse(health)).toEqual({ status: "SERVING" });
    });

    test("answers a call and streams changes through the front door", async () => {
      const request = { token: tokens.operator, body: { namespace: ns.name, name: "web" } };
      const reply = await succeeded(grpcurl([`${ROLLOUTS}/GetRollout`], request).finished);
      expect(JSON.parse(reply)).toMatchObject({ rollout: { name: "web", strategy: "Canary" } });

      const watch = grpcurl([`${ROLLOUTS}/WatchRollout`], request);
      await eventually(() => expect(watch.output.stdout).toContain("Healthy"));
      await succeeded(grpcurl([`${ROLLOUTS}/PauseRollout`], request).finished);
      await eventually(() => expect(watch.output.stdout).toContain("Paused"));
      watch.child.kill();
    });

    test.each(ROLLOUT_METHODS)("%s tells a viewer from an operator", async (method) => {
      const body = bodyFor(method);
      const codeFor = (token: string) => codeOf(method, { token, body });
      expect(await codeFor(tokens.viewer)).toBe(
        /\/(Get|List|Watch)/.test(method) ? "OK" : "PermissionDenied",
      );
      // A settled Rollout has nothing to undo or retry, which only a caller who is let in can learn.
      expect(await codeFor(tokens.operator)).toMatch(/^(OK|FailedPrecondition)$/);
    });

    test("grpcurl is refused without a token, and without the right", async () => {
      const method = `${ROLLOUTS}/GetRollout`;
      const codes = [undefined, tokens.nobody].map((token) =>
        codeOf(method, { token, body: bodyFor(method) }),
      );
      expect(await Promise.all(codes)).toEqual(["Unauthenticated", "PermissionDenied"]);
    });

    test("the example clients list the Rollouts", async () => {
      const env = { ...shared.env, PATH: `${dirname(tools!.grpcurl)}:${process.env.PATH}` };
      const outfile = join(shared.dir, "client.cjs");
      await build({
        entryPoints: ["examples/clients/list-rollouts.ts"],
        bundle: true,
        platform: "node",
        outfile,
      });
      const run = (...command: string[]) =>
        succeeded(launch(command[0]!, [...command.slice(1), ns.name], { env }).finished);
      expect(await run(process.execPath, outfile)).toMatch(/^web\t\w+\n/);
      expect(JSON.parse(await run("examples/clients/list-rollouts.sh"))).toMatchObject({
        rollouts: [{ name: "web" }],
      });
    });

    test("only the gateway may speak for another user", async () => {
      const user = { username: "admin", groups: ["system:masters"] };
      const header = `slipway-user-bin: ${Buffer.from(JSON.stringify(user)).toString("base64")}`;
      const method = `${ROLLOUTS}/GetRollout`;
      const codeAt = (service: string, token: string) =>
        codeOf(method, { service, token, header, body: bodyFor(method) });

      const gatewaysApiToken = await tokenOf("slipway-system", "slipway-gateway");
      const refusals = await Promise.all([
        codeAt("gateway", tokens.nobody),
        codeAt("analysis", tokens.admin),
        codeAt("analysis", serviceToken(shared, "traffic")),
        codeAt("analysis", gatewaysApiToken),
      ]);
      expect(refusals).toEqual(Array(4).fill("PermissionDenied"));
      expect(await codeAt("analysis", serviceToken(shared, "gateway"))).toBe("OK");
    });

    test("the front door does not offer Route", async () => {
      const { stderr } = await grpcurl([ROUTE], { token: serviceToken(shared, "analysis"), body: {} })
        .finished;
      expect(stderr).toContain("Code: Unimplemented");
    });

    test("Route is for the analysis service alone, with the Rollout's current version", async () => {
      // Another instance's Rollout, so that nothing but this test routes it.
      const draft = rollout("routed", { [INSTANCE_ID_LABEL]: "other" }, { stableService: "stable" });
      const planned = await ns.create(Rollout, draft);
      const spec = { selector: { app: "routed" }, ports: [{ port: 80 }] };
      const service = await ns.create(Service, { metadata: { name: "stable" }, spec });
      const current = await ns.patch(Rollout, "routed", { spec: { replicas: 2 } });

      function route(
        token: string | undefined,
        { metadata: { namespace, name, uid, resourceVersion } }: Rollout,
      ) {
        const services = [{ name: "stable", podTemplateHash: "abc" }];
        const body = { rollout: { namespace, name, uid, resourceVersion }, services };
        return codeOf(ROUTE, { service: "traffic", token, body });
      }

      const others = [
        tokens.admin,
        serviceToken(shared, "gateway"),
        await tokenOf("slipway-system", "slipway-analysis"),
      ];
      expect(await route(undefined, current)).toBe("Unauthenticated");
      for (const token of others) expect(await route(token, current)).toBe("PermissionDenied");
      await eventually(async () =>
        expect(await route(serviceToken(shared, "analysis"), planned)).toBe("Aborted"),
      );
      expect(await ns.get(Service, "stable")).toEqual(service);

      expect(await route(serviceToken(shared, "analysis"), current)).toBe("OK");
      expect((await ns.get(Service, "stable"))?.spec.selector).toMatchObject({ [POD_HASH_LABEL]: "abc" });
    });
  },
  skipReason,
);
