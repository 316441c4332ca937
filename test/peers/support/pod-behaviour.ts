// Other projects' tests know nothing of the sandbox's annotations. This webhook reads what a pod's first container
// would do from its image, command and probe, and asks the simulated node for that.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll } from "@jest/globals";
import { layoutOf } from "../../../packages/sandbox/src/cluster/layout.ts";
import type { TestSandbox } from "../../support/index.ts";

/** Those tests expect to see a pod before it is ready. */
const START_SECONDS = 1;

const numberAfter = (word: string, command: string[] = []) =>
  Number(new RegExp(`${word} (\\d+)`).exec(command.join(" "))?.[1] ?? 0);

/** A kubelet takes longer to give up on a container than to start a good one. */
const stuck = (reason: string) => ({ "slipway/sim-waiting-reason": reason, "slipway/sim-ready-after": "5s" });

function annotationsFor({ image, command = [], args = [], lifecycle, readinessProbe }) {
  if (/does-not-exist|nonexistent|error$/.test(image)) return stuck("ImagePullBackOff");
  if (/[^a-z\d./_-]/.test(image.split(":")[0])) return stuck("InvalidImageName");
  if (command[0]?.startsWith("/bad-command")) return stuck("CrashLoopBackOff");

  const line = [...command, ...args];
  const seconds =
    START_SECONDS +
    numberAfter("sleep", line) +
    numberAfter("sleep", lifecycle?.postStart?.exec?.command) +
    (readinessProbe?.initialDelaySeconds ?? 0);
  const exitCode = numberAfter("exit", line);
  return {
    "slipway/sim-ready-after": `${seconds}s`,
    ...(exitCode && { "slipway/sim-exit-code": `${exitCode}` }),
  };
}

async function review(request, response) {
  const { request: asked, ...envelope } = await json(request);
  const { metadata, spec } = asked.object;
  const value = { ...metadata.annotations, ...annotationsFor(spec.containers[0]) };
  const patch = Buffer.from(JSON.stringify([{ op: "add", path: "/metadata/annotations", value }])).toString(
    "base64",
  );
  const answer = { uid: asked.uid, allowed: true, patchType: "JSONPatch", patch };
  response
    .setHeader("content-type", "application/json")
    .end(JSON.stringify({ ...envelope, response: answer }));
}

export function simulatePodsFromTheirSpecs(sandbox: TestSandbox) {
  let server;
  beforeAll(async () => {
    const layout = layoutOf(sandbox.dir);
    const tls = { cert: readFileSync(layout.certificate), key: readFileSync(layout.tlsKey) };
    server = createServer(tls, (request, response) => void review(request, response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const webhook = {
      name: "pods.slipway.test",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: {
        url: `https://127.0.0.1:${server.address().port}`,
        caBundle: tls.cert.toString("base64"),
      },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"] }],
    };
    const configuration = {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "MutatingWebhookConfiguration",
      metadata: { name: "pod-behaviour" },
      webhooks: [webhook],
    };
    await sandbox.kubectl(["create", "-f-"], JSON.stringify(configuration));
  });
  afterAll(() => server?.close().closeAllConnections());
}
