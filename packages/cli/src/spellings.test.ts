// Every command, alias and flag of `kubectl argo rollouts`, and what it asks of the cluster.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, expect, jest, test } from "@jest/globals";

const dir = mkdtempSync(join(tmpdir(), "spellings-"));
afterAll(() => rmSync(dir, { recursive: true }));
const manifest = (kind, metadata = {}) => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind,
  metadata: { name: "m", ...metadata },
  spec: {},
});
for (const kind of [
  "Rollout",
  "Experiment",
  "AnalysisRun",
  "AnalysisTemplate",
  "ClusterAnalysisTemplate",
  "Pod",
])
  writeFileSync(
    join(dir, kind),
    JSON.stringify(manifest(kind, kind === "Experiment" ? { namespace: "lab" } : {})),
  );

let calls, options, output;
const rollout = {
  namespace: "default",
  name: "web",
  phase: "Healthy",
  message: "",
  handled: true,
  stepCount: 2,
  steps: [],
  revisions: [],
};

/** Answers every request, and ends every watch with the error `watching`. */
function sessionFor(given) {
  options = given;
  const record = (name, request, answer) => (calls.push([name, request]), answer);
  const rollouts = new Proxy(
    {},
    {
      get: (_target, name) =>
        name.startsWith("watch")
          ? async function* (request) {
              yield record(name, request, { rollout, rollouts: [rollout], deleted: [], synced: true });
              throw new Error("watching");
            }
          : async (request) =>
              record(name, request, {
                rollout,
                rollouts: [rollout],
                nextPageToken: "",
                outcome: { changed: true, message: "done" },
              }),
    },
  );
  const read =
    (verb, answer) =>
    async ({ kind }, request) => {
      if (calls.some(([name]) => name === `${verb} ${kind}`)) throw new Error("watching");
      return record(`${verb} ${kind}`, request, answer(kind));
    };
  const client = {
    get: read("get", manifest),
    list: read("list", () => []),
    patch: async ({ kind }, ref, patch) => record(`patch ${kind}`, { ...ref, ...patch }, {}),
    call: async ({ path, body }) =>
      record(`create ${path.split("v1alpha1/")[1]}`, body, {
        ...body,
        metadata: { name: "m", ...body.metadata },
      }),
  };
  const describeExperiment = async () => ({ name: "m", phase: "Running", analysisRuns: [], replicaSets: [] });
  const runSpecOf = async (_template, _namespace, args) => ({ args });
  return {
    namespace: given.namespace ?? "default",
    format: given.output,
    rollouts,
    client,
    describeExperiment,
    runSpecOf,
  };
}
const connect = (given, _how, work) => work(sessionFor(given));
jest.unstable_mockModule("./rollouts/fallback.ts", () => ({ withFallback: connect }));
jest.unstable_mockModule("./direct.ts", () => ({ inCluster: connect }));
jest.unstable_mockModule("./session.ts", () => ({ inSession: (given, work) => work(sessionFor(given)) }));
jest.unstable_mockModule("./release/dashboard.ts", () => ({
  dashboard: (_session, given) => calls.push(["dashboard", given]),
}));
jest.unstable_mockModule("node:timers/promises", () => ({ setTimeout: async () => {} }));
const { runCli } = await import("./index.ts");
const { kubectlFlagsOf } = await import("./options.ts");

afterEach(() => {
  jest.restoreAllMocks();
  process.exitCode = 0;
  delete process.env.NO_COLOR;
});

async function slipway(line) {
  [calls, options, output] = [[], undefined, ""];
  const write = (text) => Boolean((output += text));
  for (const stream of [process.stdout, process.stderr])
    jest.spyOn(stream, "write").mockImplementation(write);
  for (const method of ["log", "error"])
    jest.spyOn(console, method).mockImplementation((text) => write(`${text}\n`));
  jest.spyOn(process, "exit").mockImplementation(() => {
    throw new Error("exited");
  });
  const parts = { name: "slipway", version: "1.2.3", commands: [], ibuCommands: [], services: {} };
  const words = line.split(" ").map((word) => word.replace("@", `${dir}/`));
  await runCli(words, parts).catch(() => {});
  jest.restoreAllMocks();
}

const web = { namespace: "default", name: "web" };
const terminated = { spec: { terminate: true } };
const run = (fields) => ["create namespaces/default/analysisruns", fields];

const REQUESTS = [
  [
    [
      "get rollout web",
      "get ro web",
      "get rollouts web",
      "get rollout web --no-color",
      "get rollout web --watch=false",
      "get rollout web -w -w=0",
      "status web --watch=false",
      "status -w=false web",
      "--watch=false status web",
    ],
    ["getRollout", web],
  ],
  [
    [
      "get rollout web -w",
      "get -w rollout web",
      "get ro web --watch=true",
      "get rollout web -w --timeout-seconds 60",
      "status web",
      "status web -w",
      "status --timeout 60s web",
      "status -t 1m web",
      "status -t=0 web",
      "--timeout 60s status web",
    ],
    ["watchRollout", web],
  ],
  [
    ["get rollout rollout", "status rollout --watch=false"],
    ["getRollout", { name: "rollout" }],
  ],
  [
    ["get experiment m", "get exp m --no-color", "get experiments m", "get experiment m -w"],
    ["get Experiment", { name: "m" }],
  ],
  [
    [
      "list rollouts",
      "list rollout",
      "list ro",
      "list rollouts --name web",
      "list ro --timestamps",
      "list ro -A=false",
    ],
    ["listRollouts", { namespace: "default" }],
  ],
  [
    ["list rollouts -A", "list rollouts --all-namespaces", "list ro --all-namespaces=true"],
    ["listRollouts", { namespace: "" }],
  ],
  [
    ["list rollouts --watch", "list ro -w --timestamps", "get rollouts -w"],
    ["watchRollouts", { namespace: "default" }],
  ],
  [
    ["list rollouts -Aw", "list -wA=true ro"],
    ["watchRollouts", { namespace: "" }],
  ],
  [
    ["list experiments", "list experiment", "list exp", "list experiments --watch"],
    ["list Experiment", { namespace: "default" }],
  ],
  [
    ["list experiments -A", "list exp --all-namespaces"],
    ["list Experiment", { namespace: undefined }],
  ],
  [
    ["promote web", "promote web --full=false"],
    ["promoteRollout", { ...web, full: false, skipCurrentStep: false }],
  ],
  [
    ["promote web --full", "promote --full=true web"],
    ["promoteRollout", { full: true }],
  ],
  [
    ["promote web -c", "promote web --skip-current-step"],
    ["promoteRollout", { skipCurrentStep: true }],
  ],
  [
    ["promote web -a", "promote web --skip-all-steps"],
    ["getRollout", web],
    ["promoteRollout", { full: true }],
  ],
  [
    ["abort web api", "abort ro/web ro/api"],
    ["abortRollout", web],
    ["abortRollout", { name: "api" }],
  ],
  [["pause web api"], ["pauseRollout", web], ["pauseRollout", { name: "api" }]],
  [
    ["retry rollout web api", "retry ro web api", "retry rollouts web api"],
    ["retryRollout", web],
    ["retryRollout", { name: "api" }],
  ],
  [
    ["retry experiment a b", "retry exp a b", "retry experiments a b"],
    ["patch Experiment", { name: "a", status: null }],
    ["patch Experiment", { name: "b" }],
  ],
  [
    ["terminate experiment a b", "terminate exp a b", "terminate experiments a b"],
    ["patch Experiment", { name: "a", ...terminated }],
    ["patch Experiment", { name: "b" }],
  ],
  [
    ["terminate analysisrun a.1 b", "terminate ar a.1 b", "terminate analysisruns a.1 b"],
    ["patch AnalysisRun", { name: "a.1", ...terminated }],
    ["patch AnalysisRun", { name: "b" }],
  ],
  [
    ["restart web", "restart web --in="],
    ["restartRollout", { ...web, at: undefined }],
  ],
  [
    ["restart web -i 10s", "restart web --in 1h", "restart web -i=10", "restart -i10 web"],
    ["restartRollout", { at: expect.any(Date) }],
  ],
  [
    ["undo web", "undo web --to-revision=0"],
    ["undoRollout", { ...web, toRevision: 0 }],
  ],
  [
    ["undo web --to-revision=3", "undo --to-revision 3 web"],
    ["undoRollout", { toRevision: 3 }],
  ],
  [
    ["set image web *=web:2", "set -n default image web *=web:2"],
    ["setImage", { ...web, images: { "*": "web:2" } }],
  ],
  [
    ["create -f @Rollout", "create --filename=@Rollout --no-color"],
    ["create namespaces/default/rollouts", { kind: "Rollout" }],
  ],
  [["create -f @Rollout -w"], ["create namespaces/default/rollouts", {}], ["watchRollout", { name: "m" }]],
  [
    ["create -f @Experiment -w", "create -wf @Experiment"],
    ["create namespaces/lab/experiments", {}],
    ["get Experiment", { namespace: "lab" }],
  ],
  [
    ["create -f @AnalysisRun -f @AnalysisTemplate -f @ClusterAnalysisTemplate"],
    run({}),
    ["create namespaces/default/analysistemplates", {}],
    ["create clusteranalysistemplates", {}],
  ],
  [
    ["create analysisrun --from m", "create ar --from=m"],
    ["get AnalysisTemplate", { name: "m" }],
    run({ metadata: { generateName: "m-" } }),
  ],
  [
    ["create analysisrun --global --from m --name n"],
    ["get ClusterAnalysisTemplate", { name: "m" }],
    run({ metadata: { name: "n" } }),
  ],
  [
    [
      "create ar --from-file @AnalysisTemplate --generate-name g- --instance-id blue",
      "create ar --global --from-file @ClusterAnalysisTemplate --generate-name g- --instance-id blue",
    ],
    run({
      metadata: {
        generateName: "g-",
        labels: { "argo-rollouts.argoproj.io/controller-instance-id": "blue" },
      },
    }),
  ],
  [
    ["create ar --from-file @AnalysisTemplate -a a=b=c --argument d="],
    run({
      spec: {
        args: [
          { name: "a", value: "b=c" },
          { name: "d", value: "" },
        ],
      },
    }),
  ],
  [
    ["dashboard -p 8080", "dashboard --port 8080 --root-path="],
    ["dashboard", { port: 8080 }],
  ],
];

test.each(REQUESTS.flatMap(([lines, ...expected]) => lines.map((line) => [line, expected])))(
  "%s",
  async (line, expected) => {
    await slipway(line);
    expect(output).not.toMatch(/error: (?!watching)/);
    expect(calls).toMatchObject(expected);
  },
);

test.each([
  ["-n shop", "--namespace=shop"],
  ["-nshop", "--namespace=shop"],
  ["-n=shop", "--namespace=shop"],
  ["-s https://k8s", "--server=https://k8s"],
  ["--as ann --as-group a --as-group=b --as-uid 7", "--as=ann --as-group=a --as-group=b --as-uid=7"],
  ["--request-timeout 5", "--request-timeout=5000ms"],
  ["--request-timeout=1m", "--request-timeout=60000ms"],
  ["--insecure-skip-tls-verify", "--insecure-skip-tls-verify=true"],
  ["--insecure-skip-tls-verify=false", ""],
  ...[
    "context",
    "kubeconfig",
    "cluster",
    "user",
    "token",
    "server",
    "certificate-authority",
    "client-certificate",
    "client-key",
    "tls-server-name",
  ].map((flag) => [`--${flag} x`, `--${flag}=x`]),
  ["-v 6 -v=6 --kloglevel=6 --loglevel debug --cache-dir x --disable-compression", ""],
])("%s can stand anywhere", async (flags, meaning) => {
  for (const line of [
    `${flags} set image web a=b`,
    `set ${flags} image web a=b`,
    `terminate ar m ${flags}`,
  ]) {
    await slipway(line);
    expect(kubectlFlagsOf(options).join(" ")).toBe(meaning);
  }
});

test.each([
  ["version", /^slipway: v1.2.3\n {2}Node: /],
  ["version --short -n shop", /^slipway: v1.2.3\n$/],
  ...["bash", "zsh", "fish", "powershell"].map((shell) => [`completion ${shell}`, /slipway __complete/]),
  ["help terminate", /^Usage: slipway terminate/],
  ["create analysisrun -h", /^Usage: slipway create analysisrun/],
  ["status web", /^Healthy\n$/],
  ["list rollouts", /^NAME +STRATEGY +STATUS +STEP +SET-WEIGHT +READY +DESIRED +UP-TO-DATE +AVAILABLE /],
  ["list rollouts -A --timestamps", /^TIMESTAMP +NAMESPACE +NAME .*\n\d{4}-\S+Z +default +web /],
  ["list rollouts --name api", /^No Rollouts/],
  ["create -f @Rollout", /^rollout.argoproj.io\/m created\n$/],
  ["terminate ar m", /^analysisRun 'm' terminated\n$/],
])("%s prints what scripts read", async (line, printed) => {
  await slipway(line);
  expect(output).toMatch(printed);
});

test.each([
  ["notifications template notify a b --recipient slack:c", "only built-in triggers"],
  ["notifications trigger get -o=yaml", "only built-in triggers"],
  ["dashboard --root-path rollouts", "open the address that it prints"],
  ["terminate rollout web", "use abort"],
  ["retry experiment", "give the name"],
  ["promote web api", "expected one Rollout"],
  ["promote web -a -c", "cannot be used with"],
  ["promote web --full=maybe", "takes true or false"],
  ["abort web api --revision 2", "one Rollout at a time"],
  ["create", "give a file"],
  ["create -f @Rollout -f @Pod", "use kubectl create"],
  ["create -f @Rollout -f @Experiment -w", "nothing was created"],
  ["create analysisrun", "either --from or --from-file"],
  ["create analysisrun --from m -a b", "NAME=VALUE"],
  ["--colour status web", "unknown option"],
])("%s is refused before any request", async (line, message) => {
  await slipway(line);
  expect([output, calls]).toEqual([expect.stringContaining(message), []]);
});

test("--no-color switches colour off", async () => {
  await slipway("--no-color get rollout web");
  expect(process.env.NO_COLOR).toBe("1");
});
