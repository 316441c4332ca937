import type { BacktestRequest, BacktestResponse } from "@slipway/api/analysis-run-queries";
import { failedPrecondition, invalidArgument } from "@slipway/api/errors";
import { isPathSegment } from "@slipway/kube";
import {
  AnalysisRun,
  type AnalysisRunSpec,
  AnalysisTemplate,
  ClusterAnalysisTemplate,
  type Metric,
  nestingError,
} from "@slipway/resources";
import { analysisTemplateSpec } from "@slipway/resources/analysis";
import type { Call } from "@slipway/service";
import { checkedRef } from "../../rollouts/api/requests.ts";
import { ArgumentError } from "../../templates/args.ts";
import { loadTemplates, mergeTemplates, TemplateError } from "../../templates/index.ts";
import { invalidSpecMessage, resolveMetrics } from "../../templates/resolve.ts";
import { Measurer, type MeasurerPorts } from "../measurer.ts";
import { parseJson } from "../provider-kit/parse.ts";
import { providerOf, PROVIDERS } from "../providers/index.ts";
import { matchesOf } from "../rules.ts";
import { readSecrets } from "../secrets.ts";
import { type Admission, admitted } from "./admission.ts";
import { replay } from "./replay.ts";

/** Bounds the load on Prometheus, since each measurement is a query and they are sent back to back. It allows a week at 15 s. */
const MAX_MEASUREMENTS = 50_000;

export async function* backtest(
  request: BacktestRequest,
  ports: MeasurerPorts,
  admission: Admission,
  call: Call,
): AsyncGenerator<BacktestResponse> {
  const { cluster, workers } = ports;
  const ref = checkedRef({ namespace: request.namespace, name: request.template });
  // Stored times have whole seconds.
  const [start = 0, end = 0] = [request.start, request.end].map(
    (time) => Math.floor(Number(time) / 1000) * 1000,
  );
  if (!(start < end)) throw invalidArgument("the start must come before the end");
  if (start > Date.now()) throw invalidArgument("the range has not begun yet");

  const proposal = {
    namespace: ref.namespace,
    spec: await specOf(request, ports, call).catch(asFailedPrecondition),
    isInline: request.specJson !== "",
  };
  const metadata = { ...ref, uid: "", resourceVersion: "", creationTimestamp: "" };
  const run = {
    apiVersion: "",
    kind: AnalysisRun.kind,
    metadata,
    spec: await admitted(proposal, admission, call),
  };
  const resolution = resolveMetrics(run.spec);
  if ("error" in resolution) throw failedPrecondition(resolution.error);
  const rules = await matchesOf(run, resolution.metrics, workers, call.signal);
  if (rules.error !== undefined) throw failedPrecondition(invalidSpecMessage(rules.error));
  const metrics = resolution.metrics.filter(canBacktest);
  if (metrics.length === 0) {
    const keys = PROVIDERS.filter((provider) => provider.canBacktest).map(({ key }) => key);
    throw failedPrecondition(`the template has no ${keys.join(" or ")} metric`);
  }
  for (const { name } of resolution.metrics.filter((metric) => !canBacktest(metric)))
    yield { item: { $case: "skippedMetric", value: name } };

  const secrets = await readSecrets(run, cluster.live).catch(asFailedPrecondition);
  const inputs = { run, metrics: resolution.metrics, secrets };
  let taken = 0;
  const items = replay({
    run,
    metrics,
    rules,
    start,
    end: Math.min(end, Date.now()),
    measure(metric, status, now) {
      call.signal.throwIfAborted();
      if (++taken > MAX_MEASUREMENTS)
        throw invalidArgument(
          `this takes more than ${MAX_MEASUREMENTS} measurements: choose a shorter range`,
        );
      return new Measurer(inputs, ports, () => now).measure(metric, status, call.signal);
    },
  });
  for await (const item of items) yield { item };
}

function canBacktest(metric: Metric): boolean {
  return providerOf(metric)?.canBacktest === true;
}

async function specOf(
  request: BacktestRequest,
  { cluster }: MeasurerPorts,
  { authorize }: Call,
): Promise<AnalysisRunSpec> {
  const { namespace, template, clusterScope, specJson } = request;
  const templates = [{ templateName: template, clusterScope }];
  const available = await loadTemplates(templates, async (name, isClusterWide) => {
    if (specJson && name === template && isClusterWide === clusterScope) return givenTemplate(name, specJson);
    if (!isPathSegment(name)) return undefined;
    const [kind, where] = isClusterWide
      ? [ClusterAnalysisTemplate, { name }]
      : [AnalysisTemplate, { namespace, name }];
    await authorize({ verb: "get", kind, ...where });
    return cluster.live.get(kind, where);
  });
  const args = Object.entries(request.args).map(([name, value]) => ({ name, value }));
  const spec = mergeTemplates({ templates, args }, available);
  const declared = new Set(spec.args?.map(({ name }) => name));
  const unknown = args.find(({ name }) => !declared.has(name));
  if (unknown) throw invalidArgument(`the template has no arg "${unknown.name}"`);
  return spec;
}

function givenTemplate(name: string, specJson: string): AnalysisTemplate {
  const spec = parseJson(specJson);
  const tooDeep = nestingError({ spec });
  if (tooDeep !== undefined) throw invalidArgument(`the template is invalid: ${tooDeep}`);
  const [issue] = analysisTemplateSpec.safeParse(spec).error?.issues ?? [];
  if (issue) throw invalidArgument(`${["spec", ...issue.path].join(".")}: ${issue.message}`);
  return { metadata: { name }, spec } as AnalysisTemplate;
}

function asFailedPrecondition(error: unknown): never {
  throw error instanceof TemplateError || error instanceof ArgumentError
    ? failedPrecondition(error.message)
    : error;
}
