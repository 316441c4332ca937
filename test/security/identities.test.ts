// Who is let in, over every RPC that the protos define, and on the bus.
import { sign } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Connection } from "@slipway/api";
import { RolloutServiceService } from "@slipway/api/analysis";
import { RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import { RunServiceService } from "@slipway/api/analysis-runs";
import { DashboardServiceService } from "@slipway/api/dashboard";
import { PROTO_FILES } from "@slipway/api/descriptors";
import { ResourceServiceService } from "@slipway/api/gateway";
import { UpgradeServiceService } from "@slipway/api/ibu";
import { ShadowServiceService } from "@slipway/api/shadow";
import { StageServiceService } from "@slipway/api/stages";
import { TimelineServiceService } from "@slipway/api/timeline";
import { RouteServiceService } from "@slipway/api/traffic";
import { TrafficTargetServiceService } from "@slipway/api/traffic-targets";
import { ExplainServiceService, WhyServiceService } from "@slipway/api/why";
import { streamOf } from "@slipway/bus";
import { Promotion, Role, RoleBinding, Rollout, RoutedPod, Stage, TrafficTarget } from "@slipway/resources";
import { connect as connectToNats } from "nats";
import { Metadata, Status } from "nice-grpc";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";
import { readPlan } from "../../packages/sandbox/src/cluster/plan.ts";
import { accountWith } from "../support/accounts.ts";
import { userCertificate } from "../support/certificates.ts";
import { serviceToken } from "../support/grpc.ts";
import {
  describeWithSandbox,
  eventually,
  type Namespace,
  rolloutManifest,
  shared,
  slipway,
  succeeded,
} from "../support/index.ts";

/** Each service, where it is served, and who is let in there. */
const SERVICES = [
  [ResourceServiceService, ["gateway"], "admin"],
  [RolloutServiceService, ["gateway", "analysis"], "owner"],
  [RunQueryServiceService, ["gateway", "analysis"], "owner"],
  [ShadowServiceService, ["gateway", "analysis"], "owner"],
  [TrafficTargetServiceService, ["gateway", "traffic"], "owner"],
  [StageServiceService, ["gateway", "stages"], "owner"],
  [UpgradeServiceService, ["gateway", "ibu"], "admin"],
  [TimelineServiceService, ["gateway"], "owner"],
  [WhyServiceService, ["gateway"], "owner"],
  [ExplainServiceService, ["analysis", "traffic", "stages"], "owner"],
  [ExplainServiceService, ["ibu"], "admin"],
  [DashboardServiceService, ["gateway"], "anybody"],
  [RunServiceService, ["analysis"], "stages"],
  [RouteServiceService, ["traffic"], "analysis"],
] as const;

const CALLS = SERVICES.flatMap(([service, doors, allowed]) =>
  Object.entries(service).flatMap(([method, { path }]) =>
    doors.map((door) => ({ service, method, path, door, allowed })),
  ),
);

const EXPLAINED = {
  gateway: "Stage",
  analysis: "AnalysisRun",
  traffic: "Route",
  stages: "Stage",
  ibu: "ImageBasedUpgrade",
};

/** With the defaults of the fields that are not given. */
function filledIn({ requestDeserialize }, request: object) {
  return { ...requestDeserialize(Buffer.alloc(0)), ...request };
}

describeWithSandbox("identities", () => {
  const layout = layoutOf(shared.dir);
  const connections: Connection[] = [];
  let home: Namespace, elsewhere: Namespace;
  let callers: Record<string, object>;

  const bearing = (token: string) => ({ token: () => token });
  const showing = ({ cert, key }) => ({ identity: { cert: Buffer.from(cert), key: Buffer.from(key) } });
  const clusterCa = () => ({
    cert: readFileSync(layout.certificate, "utf8"),
    key: readFileSync(layout.tlsKey, "utf8"),
  });

  /** The API server issues no token for less than ten minutes, so this signs one again with its key. */
  function expiringAt(until: Date, token: string) {
    const [header, payload] = token.split(".");
    const claims = { ...JSON.parse(Buffer.from(payload, "base64url")), exp: Math.ceil(until / 1000) };
    const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString("base64url")}`;
    const key = { key: readFileSync(layout.signingKey), dsaEncoding: "ieee-p1363" };
    return `${signed}.${sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
  }

  const open = new Map();
  function clientOf(who: string, service, door = "gateway") {
    const address = `127.0.0.1:${shared.process(door).ports.grpc}`;
    if (!open.has(who + door)) {
      connections.push(
        new Connection({ address, ca: readFileSync(layout.certificate), timeoutMs: 60_000, ...callers[who] }),
      );
      open.set(who + door, connections.at(-1));
    }
    return open.get(who + door).client(service);
  }

  /** A ServiceAccount, and a group of the namespace's name, that may do anything there. */
  async function masterOf(ns: Namespace) {
    await ns.create(Role, {
      metadata: { name: "all" },
      rules: [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }],
    });
    const subjects = [
      { kind: "ServiceAccount", name: "default" },
      { kind: "Group", name: ns.name },
    ];
    await ns.create(RoleBinding, {
      metadata: { name: "all" },
      subjects,
      roleRef: { kind: "Role", name: "all" },
    });
    await eventually(() =>
      ns.kubectl(["auth", "can-i", "get", "pods", "--as=anyone", `--as-group=${ns.name}`]),
    );
    return bearing((await ns.kubectl(["create", "token", "default"])).trim());
  }

  beforeAll(async () => {
    [home, elsewhere] = await Promise.all([shared.namespace(), shared.namespace()]);
    callers = {
      anonymous: {},
      forger: bearing("not-a-token"),
      selfSigned: showing(await userCertificate(undefined, "admin", "system:masters")),
      otherService: bearing(serviceToken(shared, "traffic")),
      neighbour: await masterOf(elsewhere),
      certifiedNeighbour: showing(await userCertificate(clusterCa(), "visitor", elsewhere.name)),
      owner: await masterOf(home),
      certifiedOwner: showing(await userCertificate(clusterCa(), "resident", "staff", home.name)),
      admin: bearing(shared.env.SLIPWAY_TOKEN),
      stages: bearing(serviceToken(shared, "stages")),
      analysis: bearing(serviceToken(shared, "analysis")),
    };
    for (const ns of [home, elsewhere]) {
      await ns.create(Rollout, rolloutManifest({ canary: {} }, { replicas: 0 }));
      const labels = { "shipper-app": "web", "shipper-release": "web-1" };
      await ns.create(TrafficTarget, {
        metadata: { name: "web", labels },
        spec: { clusters: [{ name: "none", weight: 1 }] },
      });
    }
    await home.create(Promotion, { metadata: { name: "web" }, spec: { stage: "web", freight: "web" } });
  });
  afterAll(() => connections.forEach((connection) => connection.close()));

  /** A stream counts as OK once it has sent something. */
  async function codeOf(who: string, { service, method, door }, options = {}) {
    const [namespace, name] = [home.name, "web"];
    const request = {
      namespace,
      project: namespace,
      name,
      freight: name,
      warehouse: name,
      key: name,
      stage: service === UpgradeServiceService ? "Idle" : name,
      group: Rollout.group,
      kind: service === ResourceServiceService ? "Rollout" : "Stage",
      template: name,
      start: new Date(0),
      end: new Date(1000),
      freeze: { namespace, labelSelector: "", frozen: false, reason: "" },
      subject: { kind: EXPLAINED[door], namespace, name },
      filter: { namespace, kind: "", name: "", limit: 1 },
      images: { web: "web:v2" },
      weights: { "web-1": 1 },
      rollout: { namespace, name, uid: "", resourceVersion: "" },
    };
    const stop = new AbortController();
    try {
      const reply = clientOf(who, service, door)[method](filledIn(service[method], request), {
        ...options,
        signal: stop.signal,
      });
      await (reply[Symbol.asyncIterator]?.().next() ?? reply);
      return "OK";
    } catch (error) {
      return Status[error.code] ?? error;
    } finally {
      stop.abort();
    }
  }

  test("the table has every service", () => {
    const defined = PROTO_FILES.flatMap(({ symbols }) => symbols).filter((name) =>
      /^slipway\..*\.\w+Service$/.test(name),
    );
    const tried = new Set(CALLS.map(({ path }) => path.split("/")[1]));
    expect(defined.filter((name) => !tried.has(name))).toEqual([
      // Slipway is its client.
      "slipway.provider.v1.MetricProviderService",
      // Messages, despite their names.
      "slipway.traffic.v1.WantedService",
      "slipway.traffic.v1.ObservedService",
    ]);
  });

  test.each(CALLS)(
    "$path at $door refuses no identity, the wrong one, and one from another namespace",
    async (call) => {
      const refusal = call.allowed === "anybody" ? "NOT_FOUND" : "PERMISSION_DENIED";
      const expected = {
        anonymous: "UNAUTHENTICATED",
        forger: "UNAUTHENTICATED",
        selfSigned: "UNAUTHENTICATED",
        neighbour: refusal,
        certifiedNeighbour: refusal,
        // The traffic service may itself list and patch TrafficTargets, and read Rollouts.
        ...(!/TrafficTargetService|(Get|List)Rollout|Shadow|Timeline|Explain.*traffic/.test(
          call.path + call.door,
        ) && {
          otherService: refusal,
        }),
      };
      const codes = await Promise.all(
        Object.keys(expected).map(async (who) => [who, await codeOf(who, call)]),
      );
      expect(Object.fromEntries(codes)).toEqual(expected);
      for (const who of ["owner", "anybody"].includes(call.allowed)
        ? ["owner", "certifiedOwner"]
        : [call.allowed])
        expect(await codeOf(who, call)).toMatch(/^(OK|NOT_FOUND|FAILED_PRECONDITION|INVALID_ARGUMENT)$/);
    },
  );

  test("a caller cannot claim to have shown a certificate", async () => {
    const metadata = Metadata({
      "slipway-certified-bin": Buffer.from('{"username":"a","groups":["system:masters"]}'),
    });
    expect(await codeOf("anonymous", CALLS[1], { metadata })).toBe("UNAUTHENTICATED");
  });

  // Each waits out the caches of reviews, so they wait together.
  test("a stream with nothing to send ends when its token, certificate or right does", async () => {
    const ns = await shared.namespace();
    const watcher = (name) => accountWith(ns, name, ["watch"], ["rollouts.argoproj.io"]);
    const [revoked, demoted, kept] = await Promise.all(["revoked", "demoted", "kept"].map(watcher));
    await masterOf(ns);
    const until = new Date(Date.now() + 15_000);
    Object.assign(callers, {
      revoked: bearing(revoked),
      demoted: bearing(demoted),
      kept: bearing(kept),
      expiringToken: bearing(expiringAt(until, kept)),
      expiringCertificate: showing(await userCertificate({ ...clusterCa(), until }, "temp", ns.name)),
    });

    const stop = new AbortController();
    const request = { namespace: ns.name, group: Rollout.group, kind: "Rollout" };
    async function opened(who) {
      const streams = [
        clientOf(who, RolloutServiceService, "gateway").watchRollouts(request, stop),
        clientOf(who, RolloutServiceService, "analysis").watchRollouts(request, stop),
        clientOf(who, ResourceServiceService).watchResources(request, stop),
      ].map((stream) => stream[Symbol.asyncIterator]());
      await Promise.all(streams.map((stream) => stream.next()));
      return streams.map((stream) =>
        stream.next().then(
          () => "went on",
          (error) => Status[error.code],
        ),
      );
    }
    const expected = {
      expiringToken: "UNAUTHENTICATED",
      expiringCertificate: "UNAUTHENTICATED",
      revoked: "UNAUTHENTICATED",
      demoted: "PERMISSION_DENIED",
    };
    const [lasting, ...ending] = await Promise.all(["kept", ...Object.keys(expected)].map(opened));
    await ns.kubectl(["delete", "serviceaccount/revoked", "rolebinding/demoted"]);
    expect(await Promise.all(ending.map((each) => Promise.all(each)))).toEqual(
      Object.values(expected).map((code) => Array(3).fill(code)),
    );

    await ns.create(Rollout, rolloutManifest({ canary: {} }, { replicas: 0 }));
    expect(await Promise.all(lasting)).toEqual(Array(3).fill("went on"));
    stop.abort();
  });

  test("lists and watches show only the caller's namespace, and refuse all namespaces", async () => {
    const lists = {
      rollouts: async (namespace) =>
        (
          await clientOf("owner", RolloutServiceService).listRollouts({
            namespace,
            pageSize: 0,
            pageToken: "",
          })
        ).rollouts,
      apps: async (namespace) =>
        (
          await clientOf("owner", TrafficTargetServiceService).listApps({
            namespace,
            pageSize: 0,
            pageToken: "",
          })
        ).apps,
      async watched(namespace) {
        const [seen, stop] = [[], new AbortController()];
        const request = { namespace, group: Rollout.group, kind: "Rollout" };
        for await (const { item } of clientOf("owner", ResourceServiceService).watchResources(
          request,
          stop,
        )) {
          if (item.$case === "synced") break;
          seen.push(item.value);
        }
        stop.abort();
        return seen;
      },
    };
    for (const list of Object.values(lists)) {
      expect(new Set((await list(home.name)).map(({ namespace }) => namespace))).toEqual(
        new Set([home.name]),
      );
      await expect(list("")).rejects.toMatchObject({ code: Status.PERMISSION_DENIED });
    }
  });

  test("given only an address, the CLI calls as the kubeconfig's user", async () => {
    const config = JSON.parse(readFileSync(shared.env.KUBECONFIG, "utf8"));
    const { cert, key } = await userCertificate(clusterCa(), "resident", home.name);
    const apiVersion = "client.authentication.k8s.io/v1";
    const plugin = (status) => ({
      exec: {
        apiVersion,
        command: "echo",
        args: [JSON.stringify({ apiVersion, kind: "ExecCredential", status })],
      },
    });
    const token = callers.owner.token();
    const KUBECONFIG = join(shared.dir, `${home.name}.kubeconfig`);
    const env = { ...shared.env, KUBECONFIG, SLIPWAY_TOKEN: "" };
    for (const user of [
      { token },
      plugin({ token }),
      { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) },
      plugin({ clientCertificateData: cert, clientKeyData: key }),
    ]) {
      writeFileSync(KUBECONFIG, JSON.stringify({ ...config, users: [{ name: "admin", user }] }));
      expect(await succeeded(slipway(["list", "-n", home.name], { env }))).toContain("web");
    }
    const refusalWith = async (user: object, more = {}) => {
      writeFileSync(KUBECONFIG, JSON.stringify({ ...config, users: [{ name: "admin", user }] }));
      return (await slipway(["list", "-n", home.name], { env: { ...env, ...more } })).stderr;
    };
    expect(await refusalWith({ token, as: "viewer" })).toContain('may not impersonate users "viewer"');
    expect(await refusalWith({ token }, { SLIPWAY_ADDRESS: "localhost:1" })).toContain("may not belong");
    expect(await refusalWith({ token }, { https_proxy: "http://127.0.0.1:1", no_proxy: "" })).toBe("");
    expect((await slipway(["list", "--plaintext"], { env })).stderr).toContain("would expose");
    expect((await slipway(["list", "--context=slipway-sandbox"], { env })).stderr).toContain(
      "cannot find Slipway",
    );
    expect((await slipway(["list", "--context=slipway-sandbox"], { env: shared.env })).stderr).toContain(
      "is not installed",
    );
  });

  test.each([
    ["analysis", "slipway.state._._.Pod-routed.shop.forged"],
    ["analysis", `$JS.API.CONSUMER.CREATE.${streamOf({ kind: Stage })}`],
    ["traffic", `$JS.API.CONSUMER.CREATE.${streamOf({ kind: Stage })}`],
    ["traffic", `$JS.API.STREAM.DELETE.${streamOf({ kind: RoutedPod })}`],
    ["stages", `$JS.API.STREAM.MSG.GET.${streamOf({ kind: RoutedPod })}`],
    ["ibu", "slipway.hint.route"],
    ["ibu", "slipway.history.analysis.shop"],
    ["traffic", "$JS.API.CONSUMER.CREATE.slipway-history"],
  ])("on the bus, %s may not send to %s", async (user, subject) => {
    const login = { user, pass: readPlan(layout).natsPasswords[user], inboxPrefix: `_INBOX_${user}` };
    const nats = await connectToNats({ servers: shared.env.NATS_URL, ...login });
    const request = nats.request(subject, "{}", { timeout: 30_000 }).finally(() => nats.close());
    await expect(request).rejects.toThrow(`Permissions Violation for Publish to "${subject}"`);
  });
});
