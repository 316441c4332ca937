// `slipway init` against a real Prometheus that holds 40 minutes of made-up series, named as each exporter names them.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { parseAllDocuments } from "yaml";
import { layoutOf } from "../../packages/sandbox/src/cluster/layout.ts";
import { readPlan } from "../../packages/sandbox/src/cluster/plan.ts";
import { describeWithSandbox, eventually, launch, serveHttp, shared, slipway } from "../support/index.ts";
import { deployment, service } from "../support/plain-apps.ts";

const [SCRAPE_SECONDS, SCRAPES] = [15, 160];
const PODS = ["web-6d4b9c7f58-b2x7k", "web-6d4b9c7f58-m9q4z", "web-6d4b9c7f58-t5w8c"];
const byName = (namespace) => (pod) => ({ namespace, pod });

/** Series as `[name, labels, increase a second]`. */
const counter = (name, label, [good, bad], rate = 20, more = {}) => [
  [name, { ...more, [label]: good }, rate * 0.99],
  [name, { ...more, [label]: bad }, rate * 0.01],
];
const buckets = (name, rate = 20, more = {}) => [
  [`${name}_bucket`, { ...more, le: "0.1" }, rate * 0.95],
  [`${name}_bucket`, { ...more, le: "+Inf" }, rate],
];
const HTTP = ["200", "503"];
const usual = counter("http_requests_total", "code", HTTP);

/** By namespace: the labels that name a pod, and what each pod exports. */
const APPS = {
  istio: [
    byName("istio"),
    [
      ...counter("istio_requests_total", "response_code", HTTP, 20, { reporter: "destination" }),
      ...counter("istio_requests_total", "response_code", HTTP, 500, { reporter: "source" }),
      ...buckets("istio_request_duration_milliseconds", 20, { reporter: "destination" }),
      ...usual,
    ],
  ],
  linkerd: [
    byName("linkerd"),
    [
      ...counter("response_total", "classification", ["success", "failure"], 20, {
        direction: "inbound",
        status_code: "200",
      }),
      ["response_total", { direction: "inbound", classification: "success", target_port: "4191" }, 1],
      ...buckets("response_latency_ms", 20, { direction: "inbound" }),
    ],
  ],
  otel: [
    (pod) => ({ k8s_namespace_name: "otel", k8s_pod_name: pod }),
    [
      ...counter("http_server_request_duration_seconds_count", "http_response_status_code", HTTP),
      ...buckets("http_server_request_duration_seconds"),
    ],
  ],
  labelled: [
    (pod) => ({
      kubernetes_namespace: "labelled",
      app: "web",
      pod_template_hash: "6d4b9c7f58",
      instance: pod,
    }),
    usual,
  ],
  // Its only HTTP requests are health checks, and two jobs scrape it.
  grpc: [
    byName("grpc"),
    ["a", "b"].flatMap((job) => [
      [
        "http_server_request_duration_seconds_count",
        { job, http_response_status_code: "200", http_route: "/healthz" },
        100,
      ],
      ...counter("grpc_server_handled_total", "grpc_code", ["OK", "NotFound"], 20, { job }),
    ]),
  ],
  unlabelled: [(pod) => ({ namespace: "unlabelled", app: "web", instance: pod }), usual],
  quiet: [byName("quiet"), counter("http_requests_total", "code", HTTP, 0.1)],
  neighbour: [(pod) => ({ namespace: "neighbour", pod: pod.replace("web", "web-api") }), usual],
  uneven: [
    byName("uneven"),
    (pod) => counter("http_requests_total", "code", pod === PODS[0] ? HTTP.toReversed() : HTTP),
  ],
};

/** The samples numbered from `first` to `last`, where sample 0 was taken at `start`. */
function exposition(start: number, first: number, last: number) {
  const lines = Object.values(APPS).flatMap(([identity, series]) =>
    PODS.flatMap((pod) =>
      (Array.isArray(series) ? series : series(pod)).flatMap(([name, own, perSecond]) => {
        const labels = Object.entries({ ...identity(pod), ...own }).map(
          ([key, value]) => `${key}="${value}"`,
        );
        return Array.from({ length: last - first + 1 }, (_, offset) => {
          const index = first + offset;
          const time = start + index * SCRAPE_SECONDS * 1000;
          return `${name}{${labels.join(",")}} ${index * SCRAPE_SECONDS * perSecond} ${time}`;
        });
      }),
    ),
  );
  return `${lines.join("\n")}\n`;
}

describeWithSandbox("slipway init with Prometheus", () => {
  let server, address;

  beforeAll(async () => {
    const dir = mkdtempSync(join(process.env.TEST_SCRATCH!, "prometheus-"));
    const start = Date.now() - SCRAPES * SCRAPE_SECONDS * 1000;
    let [isLoaded, sent] = [false, 0];
    // The whole history is offered until Prometheus has it, and after that each sample as it falls due.
    const { url } = await serveHttp((_request, response) => {
      const [first, last] = [isLoaded ? sent : 0, Math.floor((Date.now() - start) / 1000 / SCRAPE_SECONDS)];
      sent = last;
      response.setHeader("content-type", "text/plain; version=0.0.4").end(exposition(start, first, last));
    });
    const job = {
      job_name: "pods",
      scrape_interval: "2s",
      honor_labels: true,
      static_configs: [{ targets: [new URL(url).host] }],
    };
    writeFileSync(join(dir, "config.json"), JSON.stringify({ scrape_configs: [job] }));
    const free = await serveHttp(() => {});
    address = free.url;
    await new Promise((resolve) => free.server.close(resolve));
    server = launch(readPlan(layoutOf(shared.dir)).tools.prometheus, [
      `--config.file=${join(dir, "config.json")}`,
      `--web.listen-address=${new URL(address).host}`,
      `--storage.tsdb.path=${join(dir, "data")}`,
    ]);
    await eventually(async () => {
      const reply = await fetch(`${address}/api/v1/query?query=http_requests_total`);
      expect((await reply.json()).data.result).not.toEqual([]);
    });
    isLoaded = true;
  });
  afterAll(() => void server?.child.kill());

  async function init(namespace, ...args) {
    const input = JSON.stringify({ apiVersion: "v1", kind: "List", items: [deployment(), service()] });
    const result = await slipway(
      ["init", "deploy/web", "-f", "-", "-n", namespace, "--prometheus", address, ...args],
      { input },
    );
    const objects = parseAllDocuments(result.stdout).map((each) => each.toJS());
    const template = objects.find(({ kind }) => kind === "AnalysisTemplate");
    return { ...result, objects, judge: template?.spec.metrics[0].provider.plugin["slipway/judge"] };
  }

  test.each([
    [
      "istio",
      'namespace="{{args.namespace}}",pod=~"web-{{args.canary}}-.+",reporter="destination",request_protocol!="grpc"',
      { counter: "istio_requests_total", failed: 'response_code=~"5.."' },
      "istio_request_duration_milliseconds",
    ],
    [
      "linkerd",
      'namespace="{{args.namespace}}",pod=~"web-{{args.canary}}-.+",direction="inbound",target_port!~"4191"',
      { counter: "response_total", failed: 'classification=~"failure"' },
      "response_latency_ms",
    ],
    [
      "otel",
      'k8s_namespace_name="{{args.namespace}}",k8s_pod_name=~"web-{{args.canary}}-.+"',
      { counter: "http_server_request_duration_seconds_count", failed: 'http_response_status_code=~"5.."' },
      "http_server_request_duration_seconds",
    ],
    [
      "labelled",
      'kubernetes_namespace="{{args.namespace}}",app="web",rollouts_pod_template_hash="{{args.canary}}"',
      { counter: "http_requests_total", failed: 'code=~"5.."' },
      undefined,
    ],
    [
      "grpc",
      'namespace="{{args.namespace}}",pod=~"web-{{args.canary}}-.+"',
      { counter: "grpc_server_handled_total", failed: expect.stringMatching(/^grpc_code=~.*unavailable/) },
      undefined,
    ],
  ])("writes and backtests a gate for the series in %s", async (namespace, canary, errors, histogram) => {
    const { judge, stdout, stderr } = await init(namespace);
    const baseline = canary.replace("args.canary", "args.stable");
    expect(judge).toEqual({
      canary,
      baseline,
      errors,
      latency: histogram && { histogram },
      duration: "10m",
      block: "30s",
    });
    expect(stderr).toContain(
      "The pods get 60 requests a second. At 20% for 10m, the canary gets about 7,200.",
    );
    expect(stderr).toMatch(
      /judged 1 of today's 3 pods against the rest over the last \d+m. Its runs ended: [34] Successful\./,
    );
    expect((await slipway(["lint", "-"], { input: stdout })).stdout).toContain("0 faults, 0 warnings");
  });

  test("says that the judge cannot pass a release on too little traffic", async () => {
    expect((await init("quiet")).stderr).toContain(
      "gets about 36. The judge needs 1,000, so it can fail a release but not pass one",
    );
  });

  test("warns when equal pods fail the backtest", async () => {
    expect((await init("uneven")).stderr).toContain(
      "may roll back good releases too: canary errors are 99.0× baseline",
    );
  });

  test.each([
    [
      "neighbour",
      /looked for:\n- Istio: istio_requests_total.*under these labels:\n- \{namespace="neighbour",pod=~/s,
    ],
    ["unlabelled", /export http_requests_total, but no label of it tells revisions apart/],
  ])("leaves each step to a person in %s, and says why", async (namespace, reason) => {
    const { code, judge, objects, stderr } = await init(namespace);
    expect([code, judge, stderr]).toEqual([0, undefined, expect.stringMatching(reason)]);
    expect(objects.at(-1).spec.strategy.canary.steps).toEqual([
      { setWeight: 20 },
      { pause: {} },
      { setWeight: 50 },
      { pause: {} },
    ]);
  });

  test("takes the duration and the address for the cluster", async () => {
    const { judge } = await init(
      "istio",
      "--duration",
      "5m",
      "--prometheus-in-cluster",
      "http://prometheus.monitoring:9090",
    );
    expect(judge).toMatchObject({ duration: "5m", address: "http://prometheus.monitoring:9090" });
    const withToken = await init("istio", "--prometheus-in-cluster", "http://prometheus:9090/?token=hunter2");
    expect(withToken).toMatchObject({ code: 1, stdout: "", stderr: expect.not.stringContaining("hunter2") });
    expect(await init("istio", "--duration", "1m")).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("at least 2m"),
    });
  });

  test("prints no password, whether Prometheus answers or not", async () => {
    const closed = await serveHttp((request) => request.socket.destroy());
    const results = await Promise.all(
      [address, closed.url].map((url) => init("istio", "--prometheus", url.replace("//", "//user:hunter2@"))),
    );
    expect(results.map(({ code }) => code)).toEqual([0, 1]);
    expect(results[1].stderr).toContain(`asking Prometheus at ${closed.url}`);
    expect(JSON.stringify(results)).not.toContain("hunter2");
  });
});
