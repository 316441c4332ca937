// The chart against a real API server. test/cluster runs it.
import { beforeAll, expect, test } from "@jest/globals";
import { accessManifests, admissionManifests } from "@slipway/install";
import { parseAllDocuments } from "yaml";
import { readSettings } from "../../packages/service/src/config.ts";
import { Scrapers } from "../../packages/service/src/scrapers.ts";
import { identitySettings } from "../../services/stages/src/clients/credentials/clouds/settings.ts";
import {
  App,
  describeWithSandbox,
  eventually,
  launch,
  type Namespace,
  shared,
  succeeded,
} from "../support/index.ts";

const ROLE = "arn:aws:iam::111111111111:role/slipway";
const ACCOUNT = "slipway@acme.iam.gserviceaccount.com";
const GUID = "11111111-1111-4111-8111-111111111111";

const EVERYTHING = {
  analysis: {
    autoscaling: { enabled: true, queueDepth: 20 },
    env: [{ name: "SLIPWAY_LOG_LEVEL", value: "debug" }],
  },
  gateway: { connectSubjects: [{ kind: "Group", name: "sre" }], nodeSelector: { pool: "system" } },
  stages: {
    webhookBaseUrl: "https://hooks.example.com",
    serviceAccountAnnotations: { role: "ecr" },
    workloadIdentity: {
      aws: { enabled: true, roleArn: ROLE, ownRoleProjects: ["a", "b"] },
      gcp: { enabled: true, project: "acme", serviceAccount: ACCOUNT, ownAccountProjects: ["c"] },
      azure: { clientIds: { a: GUID, b: GUID }, tenantId: GUID },
    },
  },
  ibu: {
    enabled: true,
    host: { sysroot: "/", rebootCommand: ["$(reboot)"], containerStorage: { path: "/var/c" } },
  },
  nats: { servers: 3 },
  tracing: { endpoint: "http://collector:4318" },
};

describeWithSandbox("the chart", () => {
  let ns: Namespace;
  beforeAll(async () => void (ns = await shared.namespace()));

  async function render(values: object, namespace = ns.name, ...flags: string[]) {
    const args = [
      "template",
      "slipway",
      "deploy/chart",
      `-n${namespace}`,
      "--kube-version=1.34.0",
      "--values=-",
      ...flags,
    ];
    const text = await succeeded(
      launch("helm", args, { env: shared.env, input: JSON.stringify(values) }).finished,
    );
    return parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
  }
  const namesOf = (objects, kind) =>
    objects.filter((each) => each.kind === kind).map(({ metadata }) => metadata.name);
  const named = (objects, kind, name) =>
    objects.find((each) => each.kind === kind && each.metadata.name === `slipway-${name}`);
  function envOf(objects, service) {
    const { env } = named(objects, "Deployment", service).spec.template.spec.containers[0];
    return Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));
  }

  test.each([
    ["every option", EVERYTHING],
    [
      "the user's own NATS and certificate",
      { nats: { own: { urlSecret: "urls", caSecret: "ca" } }, tls: { secret: "own" } },
    ],
    ["no TLS, and the cluster's choice of user", { tls: { enabled: false }, runAsUser: 0 }],
  ])("the API server accepts it with %s", async (_name, values) => {
    const items = await render({ ...values, crds: "never" });
    const apply = [
      "apply",
      "--server-side",
      "--force-conflicts",
      "--dry-run=server",
      "--validate=strict",
      "-oname",
      "-f-",
    ];
    const accepted = await shared.kubectl(apply, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    expect(accepted.trim().split("\n")).toHaveLength(items.length);
  });

  test("it grants what the sandbox does", async () => {
    const objects = await render({ ibu: { enabled: true }, crds: "never" }, "slipway-system");
    const granted = [...accessManifests("slipway-system"), ...admissionManifests("slipway-system")];
    for (const manifest of granted.filter(({ kind }) => kind !== "Namespace"))
      expect(objects).toContainEqual(manifest);
  });

  test("it gives every service's Lease the priority of leader election", async () => {
    const { spec } = named(await render({ crds: "never" }), "FlowSchema", "leases");
    expect(spec.priorityLevelConfiguration.name).toBe("leader-election");
    expect(spec.rules[0].subjects.map(({ serviceAccount }) => serviceAccount.name)).toEqual(
      ["gateway", "analysis", "traffic", "stages"].map((service) => `slipway-${service}`),
    );
  });

  test("in shadow mode, analysis has one replica, and may only read and ask for reviews", async () => {
    const objects = await render({ analysis: { shadow: true } });
    const writable = named(objects, "ClusterRole", "analysis").rules.filter(({ verbs }) =>
      verbs.some((verb) => !["get", "list"].includes(verb)),
    );
    expect(writable.flatMap(({ resources }) => resources)).toEqual(["tokenreviews", "subjectaccessreviews"]);
    expect(named(objects, "Role", "analysis")).toBeUndefined();
    expect([
      named(objects, "Deployment", "analysis").spec.replicas,
      envOf(objects, "analysis").SLIPWAY_SHADOW,
    ]).toEqual([1, "true"]);
  });

  test("a domain that is off leaves no workload, right, CRD, NATS user or address", async () => {
    const objects = await render({ traffic: { enabled: false }, stages: { enabled: false } });
    expect(namesOf(objects, "Deployment")).toEqual(["slipway-gateway", "slipway-analysis"]);
    expect(namesOf(objects, "ClusterRole")).toEqual(["slipway-gateway", "slipway-analysis"]);
    expect(namesOf(objects, "CustomResourceDefinition")).toEqual(
      Array(5).fill(expect.stringMatching(/argoproj\.io$/)),
    );
    expect(named(objects, "ConfigMap", "nats").data["nats.conf"].match(/user: \w+/g)).toHaveLength(2);
    expect(Object.keys(envOf(objects, "gateway")).filter((name) => name.endsWith("ADDRESS"))).toEqual([
      "SLIPWAY_ANALYSIS_ADDRESS",
    ]);
  });

  test("CRDs that are there already are left out, whether Helm can look or is only told", async () => {
    expect(
      namesOf(await render({}, ns.name, "--dry-run=server", "--take-ownership"), "CustomResourceDefinition"),
    ).toEqual([]);
    const told = namesOf(
      await render({}, ns.name, "--api-versions=argoproj.io/v1alpha1/Rollout"),
      "CustomResourceDefinition",
    );
    expect([told.includes("rollouts.argoproj.io"), told.includes("stages.kargo.akuity.io")]).toEqual([
      false,
      true,
    ]);
  });

  test("a user's variable replaces the chart's, and the kubelet expands nothing in a value", async () => {
    const objects = await render(EVERYTHING);
    expect(envOf(objects, "analysis").SLIPWAY_LOG_LEVEL).toBe("debug");
    expect(envOf(objects, "ibu").SLIPWAY_HOST_CONFIG).toContain("$$(reboot)");
    expect(named(objects, "Deployment", "analysis").spec.replicas).toBeUndefined();
  });

  test("workload identity is off by default, and goes to stages alone", async () => {
    const [off, on] = await Promise.all([
      render({ crds: "never" }),
      render({ ...EVERYTHING, crds: "never" }),
    ]);
    const withIdentity = (objects) =>
      objects
        .filter((each) =>
          /SLIPWAY_(AWS_IDENTITY|GCP|AZURE)|eks\.amazonaws|iam\.gke|azure\.workload/.test(
            JSON.stringify(each),
          ),
        )
        .map(({ kind, metadata }) => `${kind} ${metadata.name}`);
    expect(withIdentity(off)).toEqual([]);
    expect(withIdentity(on)).toEqual(["ServiceAccount slipway-stages", "Deployment slipway-stages"]);
    expect(named(on, "ServiceAccount", "stages").metadata.annotations).toEqual({
      role: "ecr",
      "eks.amazonaws.com/role-arn": ROLE,
      "iam.gke.io/gcp-service-account": ACCOUNT,
      "azure.workload.identity/tenant-id": GUID,
    });
    expect(
      named(on, "Deployment", "stages").spec.template.metadata.labels["azure.workload.identity/use"],
    ).toBe("true");
    expect(readSettings("stages", identitySettings, [], envOf(on, "stages"))).toEqual({
      awsIdentity: true,
      awsOwnRoleProjects: ["a", "b"],
      gcpIdentity: true,
      gcpProject: "acme",
      gcpOwnAccountProjects: ["c"],
      azureClientIds: new Map([
        ["a", GUID],
        ["b", GUID],
      ]),
    });
  });

  test("ibu mounts only the sysroot, without propagation, and pulls its Jobs' image as its own", async () => {
    const objects = await render({
      image: { pullPolicy: "Never" },
      imagePullSecrets: [{ name: "a" }, { name: "b" }],
      ibu: { enabled: true, host: { sysroot: "/" } },
    });
    const { volumeMounts } = named(objects, "Deployment", "ibu").spec.template.spec.containers[0];
    expect(volumeMounts.filter(({ name }) => name.startsWith("host-"))).toEqual(
      ["/sysroot", "/ostree", "/boot"].map((mountPath) => ({ name: expect.any(String), mountPath })),
    );
    expect(envOf(objects, "ibu")).toMatchObject({
      SLIPWAY_JOB_IMAGE_PULL_POLICY: "Never",
      SLIPWAY_JOB_IMAGE_PULL_SECRETS: "a,b",
    });
  });

  test.each([
    [{ analysis: { replica: 3 } }, /replica/],
    [{ image: { tag: 20261225 } }, /tag/],
    [{ nats: { servers: 2 } }, /servers/],
    [{ ibu: { enabled: true, host: { exec: ["nsenter"] } } }, /needs sysroot/],
    [{ gateway: { autoscaling: { enabled: true, cpuPercent: 0 } } }, /nothing to scale on/],
  ])("%j is refused", async (values, cause) => {
    await expect(render(values)).rejects.toThrow(cause);
  });

  test("each mesh, like the NetworkPolicy, lets only gateway and analysis reach traffic", async () => {
    const [istio, linkerd] = await Promise.all(
      ["istio", "linkerd"].map((mesh) => render({ mesh, tls: { enabled: false } })),
    );
    const callers = ["gateway", "analysis"];
    expect(
      named(istio, "NetworkPolicy", "traffic-grpc").spec.ingress[0].from[0].podSelector.matchExpressions[0]
        .values,
    ).toEqual(callers);
    expect(named(istio, "PeerAuthentication", "mesh").spec.mtls.mode).toBe("STRICT");
    expect(named(istio, "Service", "traffic").spec.ports[0].appProtocol).toBe("grpc");
    expect(
      named(istio, "AuthorizationPolicy", "traffic-grpc").spec.rules[0].from[0].source.principals,
    ).toEqual(callers.map((name) => `cluster.local/ns/${ns.name}/sa/slipway-${name}`));
    expect(named(linkerd, "Server", "nats-client").spec.proxyProtocol).toBe("opaque");
    expect(
      named(linkerd, "MeshTLSAuthentication", "traffic-grpc").spec.identityRefs.map(({ name }) => name),
    ).toEqual(callers.map((name) => `slipway-${name}`));
  });

  test("by default, neither the metrics nor NATS's monitoring are open to other pods", async () => {
    const objects = await render({});
    expect(named(objects, "NetworkPolicy", "metrics").spec.ingress).toMatchObject([
      { from: [{ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "monitoring" } } }] },
    ]);
    expect(envOf(objects, "analysis").SLIPWAY_ANONYMOUS_METRICS).toBeUndefined();
    expect(named(objects, "ConfigMap", "nats").data["nats.conf"].match(/^http.*/gm)).toEqual([
      'http: "127.0.0.1:8222"',
    ]);
  });

  test("the ServiceMonitor's token may read the metrics, and a tenant's may not", async () => {
    const objects = await render({ monitoring: { serviceMonitor: true } });
    const items = ["ServiceAccount", "Secret", "ClusterRole", "ClusterRoleBinding"].map((kind) =>
      named(objects, kind, "metrics"),
    );
    await shared.kubectl(["create", "-f-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    const { name, key } = named(objects, "ServiceMonitor", "metrics").spec.endpoints[0].authorization
      .credentials;
    const account = items[1].metadata.annotations["kubernetes.io/service-account.name"];
    expect([name, key]).toEqual([items[1].metadata.name, "token"]);

    // The sandbox runs no controller that would fill the Secret, so the account's token is asked for.
    const tokenOf = async (each) => (await ns.kubectl(["create", "token", each])).trim();
    const tokens = [await tokenOf(account), await tokenOf("default"), "made-up"];
    const scrapers = new Scrapers(shared.client);
    expect(await Promise.all(tokens.map((token) => scrapers.statusFor(`Bearer ${token}`)))).toEqual([
      200, 403, 401,
    ]);
  });

  test("the operator's exceptions reach the services", async () => {
    const objects = await render({
      allowLoopback: ["localhost:8005", "[::1]:9090"],
      monitoring: { anonymous: true },
    });
    expect(envOf(objects, "stages")).toMatchObject({
      SLIPWAY_ALLOW_LOOPBACK: "localhost:8005,[::1]:9090",
      SLIPWAY_ANONYMOUS_METRICS: "true",
    });
  });

  test("Prometheus accepts every alert and panel, and the services export what they ask for", async () => {
    const objects = await render({
      monitoring: { alerts: true, dashboard: true, serviceMonitor: true, labels: { a: "b" } },
    });
    const { spec, metadata } = named(objects, "PrometheusRule", "alerts");
    const { panels } = JSON.parse(named(objects, "ConfigMap", "dashboard").data["slipway.json"]);
    expect(metadata.labels.a).toBe("b");
    const queries = [
      ...spec.groups.flatMap(({ rules }) => rules),
      ...panels.flatMap(({ targets }) => targets),
    ].map(({ expr }) => expr.replace("$__rate_interval", "1m"));
    for (const query of queries) {
      const reply = await fetch(
        `${shared.env.PROMETHEUS_URL}/api/v1/query?${new URLSearchParams({ query })}`,
      );
      expect({ query, ...(await reply.json()) }).toMatchObject({ query, status: "success" });
    }

    await App.deploy(shared, { canary: {} }, { replicas: 0 });
    const names = new Set(queries.join().match(/\b(slipway|rollout|controller|process)_\w+/g));
    await eventually(async () => {
      const exported = (await shared.metrics("gateway")) + (await shared.metrics("analysis"));
      expect([...names].filter((name) => !new RegExp(`^(# TYPE )?${name}\\b`, "m").test(exported))).toEqual(
        [],
      );
    });
  });
});
