// What `slipway init` tells the user about the gate.
import type { GateRequest } from "@slipway/resources";
import { DEFAULT_MIN_REQUESTS } from "../runs/providers/judge/settings.ts";
import type { Backtest } from "./backtest.ts";
import { LOOKED_FOR } from "./conventions.ts";
import { equalities, HASH_LABELS, type RevisionLabel, scopesOf } from "./matchers.ts";
import { type Sizing, spelt } from "./sizing.ts";
import type { Found } from "./survey.ts";

export const NO_ADDRESS =
  "The template has no Prometheus address, so it uses the default of the analysis service " +
  "(ARGO_ROLLOUTS_PROMETHEUS_ADDRESS). If there is none, give --prometheus-in-cluster URL.";

export function nothingFound(request: GateRequest): string[] {
  const selectors = scopesOf(request).map(
    ({ namespaceLabel, pods }) => `{${equalities({ [namespaceLabel]: request.namespace }).join()},${pods}}`,
  );
  return [
    "Prometheus has no usable request metric of these pods from the last hour. A counter needs a label with " +
      "the status code, and a histogram needs buckets. These names were looked for:",
    ...LOOKED_FOR.map((line) => `- ${line}`),
    "They were looked for under these labels:",
    ...selectors.map((line) => `- ${line}`),
  ];
}

export function noRevisionLabel({ metrics }: Found): string {
  return (
    `The pods export ${metrics.requests}, but no label of it tells revisions apart. That takes a pod name that ` +
    `holds the whole hash, or one of ${HASH_LABELS.join(" and ")}. Have Prometheus copy the pod labels ` +
    "pod-template-hash and rollouts-pod-template-hash, and run this again."
  );
}

export function aboutMetrics(
  { metrics: { source, errors, latency } }: Found,
  revision: RevisionLabel,
): string[] {
  return [
    errors
      ? `Errors are judged by ${errors.counter}{${errors.failed}}, from ${source}.`
      : "Errors are not judged, because no request counter has a label with the status code.",
    latency
      ? `Latency is judged by ${latency.histogram}.`
      : "Latency is not judged, because the pods export no histogram with buckets beside that counter.",
    revision.isInferred
      ? `Revisions are told apart by the label ${revision.label}, which no series has yet. Prometheus copies the ` +
        "pod label pod-template-hash; make sure that it copies rollouts-pod-template-hash too."
      : `Revisions are told apart by the label ${revision.label}.`,
  ];
}

export function notJudged({ metrics, traffic }: Found): string {
  return (
    `The pods also get ${figure(Number(traffic.perSecond.toPrecision(3)))} ${metrics.protocol} requests a second, ` +
    `which are not judged. To judge them, add a second metric for ${metrics.requests} to the template.`
  );
}

export function aboutTraffic({ traffic }: Found, sizing: Sizing, share: number): string {
  const rate = Number(traffic.perSecond.toPrecision(3));
  const outcome = sizing.isEnough
    ? "."
    : ", so it can fail a release but not pass one. The step will end Inconclusive and wait for `slipway promote`.";
  return (
    `The pods get ${figure(rate)} requests a second. At ${100 * share}% for ${spelt(sizing.duration)}, the canary ` +
    `gets about ${figure(Number(sizing.canaryRequests.toPrecision(2)))}. The judge needs ${figure(DEFAULT_MIN_REQUESTS)}${outcome}`
  );
}

export function aboutBacktest(
  { pods, canaryPods, seconds, trials }: Backtest,
  { duration }: Sizing,
): string[] {
  if (pods < 2)
    return ["No backtest was run, because it compares running pods, and there are fewer than two."];
  const last = trials.at(-1);
  if (last === undefined) return ["No backtest was run, because the pods have only just started."];

  const subject = `The backtest judged ${canaryPods} of today's ${pods} pods against the rest over the last ${spelt(seconds)}`;
  const failed = trials.findLast(({ phase }) => phase === "Failed");
  const undecided = trials.findLast(({ phase }) => phase === "Inconclusive");
  const reason = undecided ? ` The last Inconclusive one had ${undecided.message}.` : "";
  const tally = (["Successful", "Inconclusive", "Failed"] as const).flatMap((phase) => {
    const { length } = trials.filter((trial) => trial.phase === phase);
    return length > 0 ? [`${length} ${phase}`] : [];
  });
  return [
    seconds < duration
      ? `${subject}, which is less than one run. So far it is ${last.phase}: ${last.message}.`
      : `${subject}. Its runs ended: ${tally.join(", ")}.${reason}`,
    ...(failed
      ? [`Those pods run the same code, so the judge may roll back good releases too: ${failed.message}.`]
      : []),
  ];
}

function figure(value: number): string {
  return value.toLocaleString("en-US");
}
