import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { Connection } from "@slipway/api";
import { RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import { AnalysisRun, AnalysisTemplate, RoleBinding, Secret } from "@slipway/resources";
import { Status } from "nice-grpc";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";
import { accountWith } from "../support/accounts.ts";
import { userCertificate } from "../support/certificates.ts";
import { connect } from "../support/grpc.ts";
import { describeWithSandbox, eventually, serveHttp, shared } from "../support/index.ts";

describeWithSandbox("a backtest passes admission", () => {
  let ns, address, policy;
  const tokens = {};
  const certified = [];
  /** The queries that reached the stand-in for Prometheus, each with the Secret's value in it. */
  const leaked = [];

  const specWith = (name: string, secret = "api") => ({
    args: [{ name: "key", valueFrom: { secretKeyRef: { name: secret, key: "key" } } }],
    metrics: [
      {
        name,
        provider: {
          prometheus: { address, query: "q", headers: [{ key: "x-key", value: `${name} {{args.key}}` }] },
        },
      },
    ],
  });

  async function backtest(connection, spec?: object) {
    const request = {
      namespace: ns.name,
      template: "stored",
      clusterScope: false,
      specJson: spec ? JSON.stringify(spec) : "",
      args: {},
      start: new Date(Date.now() - 10_000),
      end: new Date(),
    };
    const phases = [];
    for await (const { item } of connection.client(RunQueryServiceService).backtest(request))
      if (item.$case === "run") phases.push(item.value.phase);
    return phases;
  }

  async function showingCertificate(user: string, ...groups: string[]) {
    const layout = layoutOf(shared.dir);
    const ca = { cert: readFileSync(layout.certificate, "utf8"), key: readFileSync(layout.tlsKey, "utf8") };
    const { cert, key } = await userCertificate(ca, user, ...groups);
    const identity = { cert: Buffer.from(cert), key: Buffer.from(key) };
    certified.push(
      new Connection({
        address: shared.env.SLIPWAY_ADDRESS,
        ca: Buffer.from(ca.cert),
        identity,
        timeoutMs: 60_000,
      }),
    );
    return certified.at(-1);
  }

  const refusal = (cause: string) => ({
    code: Status.PERMISSION_DENIED,
    details: expect.stringContaining(cause),
  });

  beforeAll(async () => {
    ns = await shared.namespace();
    ({ url: address } = await serveHttp(({ headers }, response) => {
      leaked.push(headers["x-key"]);
      response.end(JSON.stringify({ status: "success", data: { resultType: "scalar", result: [1, "1"] } }));
    }));
    await ns.create(Secret, { metadata: { name: "api" }, stringData: { key: "s3cret" } });
    await ns.create(AnalysisTemplate, { metadata: { name: "stored" }, spec: specWith("stored") });
    const resources = ["analysisruns.argoproj.io", "analysistemplates.argoproj.io"];
    for (const name of ["trusted", "intern"])
      tokens[name] = await accountWith(ns, name, ["create", "get"], resources);
    await ns.create(RoleBinding, {
      metadata: { name: "resident" },
      subjects: [{ kind: "User", name: "resident" }],
      roleRef: { kind: "Role", name: "trusted" },
    });

    const common = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: ns.name } };
    const validations = [
      ["!request.userInfo.username.endsWith(':intern')", "interns make no runs"],
      ["object.spec.metrics.all(metric, metric.name != 'banned')", "that metric is banned"],
    ].map(([expression, message]) => ({ expression, message, reason: "Forbidden" }));
    const matchConstraints = {
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": ns.name } },
      resourceRules: [
        {
          apiGroups: ["argoproj.io"],
          apiVersions: ["*"],
          resources: ["analysisruns"],
          operations: ["CREATE"],
        },
      ],
    };
    const items = [
      { ...common, kind: "ValidatingAdmissionPolicy", spec: { matchConstraints, validations } },
      {
        ...common,
        kind: "ValidatingAdmissionPolicyBinding",
        spec: { policyName: ns.name, validationActions: ["Deny"] },
      },
    ];
    policy = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    await shared.kubectl(["create", "-f-"], policy);
    const banned = {
      apiVersion: "argoproj.io/v1alpha1",
      kind: "AnalysisRun",
      metadata: { name: "probe" },
      spec: specWith("banned"),
    };
    await eventually(() =>
      expect(ns.kubectl(["create", "--dry-run=server", "-f-"], JSON.stringify(banned))).rejects.toThrow(
        "banned",
      ),
    );
  });

  afterAll(async () => {
    for (const connection of certified) connection.close();
    await shared.kubectl(["delete", "-f-"], policy);
  });

  test.each(["gateway", "analysis"])("as the caller, at the %s, before any Secret is read", async (door) => {
    const intern = connect(shared, tokens.intern, door);
    // A Secret that was looked for would be reported as missing.
    for (const spec of [specWith("refused"), specWith("refused", "absent"), undefined])
      await expect(backtest(intern, spec)).rejects.toMatchObject(refusal("interns make no runs"));
    expect(leaked).not.toContain("refused s3cret");

    expect(await backtest(connect(shared, tokens.trusted, door), specWith(door))).toEqual(["Successful"]);
    expect(leaked).toContain(`${door} s3cret`);
    expect(await ns.list(AnalysisRun)).toEqual([]);
  });

  test("where the audit log sees it", async () => {
    await backtest(connect(shared, tokens.trusted), specWith("audited"));
    const user = `"username":"system:serviceaccount:${ns.name}:trusted"`;
    await eventually(() =>
      expect(
        readFileSync(shared.env.AUDIT_LOG, "utf8")
          .split("\n")
          .filter((line) => line.includes(user)),
      ).toContainEqual(expect.stringContaining(`/namespaces/${ns.name}/analysisruns?dryRun=All`)),
    );
    for (const service of ["gateway", "analysis"]) expect(shared.log(service)).not.toContain(tokens.trusted);
  });

  test("or a caller without a token for the API server is kept to stored templates", async () => {
    const forSlipway = (await ns.kubectl(["create", "token", "trusted", "--audience=slipway"])).trim();
    for (const connection of [await showingCertificate("resident"), connect(shared, forSlipway)]) {
      await expect(backtest(connection, specWith("inline"))).rejects.toMatchObject(refusal("takes a token"));
      expect(await backtest(connection)).toEqual(["Successful"]);
    }
  });

  test("as the service, for an administrator with a certificate", async () => {
    const admin = await showingCertificate("root", "system:masters");
    expect(await backtest(admin, specWith("inline"))).toEqual(["Successful"]);
    await expect(backtest(admin, specWith("banned"))).rejects.toMatchObject(refusal("that metric is banned"));
  });
});
