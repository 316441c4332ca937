import type { App, ReleaseShare } from "@slipway/api/traffic-targets";
import { aligned, allPrintable } from "../terminal/text.ts";

const HEADINGS = [
  "NAMESPACE",
  "APP",
  "CLUSTER",
  "RELEASE",
  "WEIGHT",
  "WANTED",
  "REAL",
  "ENDPOINTS",
  "PODS",
  "STATUS",
];

/** A row for each release in each cluster. */
export function tableOf(apps: readonly App[], withNamespace: boolean): string[] {
  const rows = allPrintable(apps).flatMap(({ namespace, name, clusters }) => {
    const shares = clusters.flatMap((cluster) =>
      cluster.releases.map((share) => [cluster.name, ...cellsOf(share)]),
    );
    return (shares.length > 0 ? shares : [HEADINGS.slice(2).map(() => "-")]).map((cells) => [
      namespace,
      name,
      ...cells,
    ]);
  });
  return aligned([HEADINGS, ...rows].map((row) => row.slice(withNamespace ? 0 : 1)));
}

export function warningsOf(apps: readonly App[]): string[] {
  return allPrintable(apps).flatMap(({ namespace, name, problem, unhandled, clusters }) =>
    [
      ...(problem ? [problem] : []),
      ...unhandled.map((why) => `Slipway does not handle TrafficTarget ${why}`),
      ...clusters.flatMap((cluster) => (cluster.problem ? [`in ${cluster.name}: ${cluster.problem}`] : [])),
    ].map((text) => `${namespace}/${name}: ${text}`),
  );
}

function cellsOf({ release, trafficTarget, weight, wantedPercent, observed }: ReleaseShare): string[] {
  const wanted = [release || '""', trafficTarget ? String(weight) : "-", percent(wantedPercent)];
  if (observed === undefined) return [...wanted, "?", "?", "?", "Unknown"];
  const { realPercent, readyEndpoints, targetPods, pods, ready } = observed;
  const status = trafficTarget === "" ? "NoTarget" : ready ? "Ready" : "NotReady";
  return [...wanted, percent(realPercent), `${readyEndpoints}/${targetPods}`, String(pods), status];
}

/** Rounds to 0% or 100% only if the value is exactly that. */
function percent(value: number): string {
  const shown = value === 0 || value === 100 ? value : Math.min(Math.max(value, 0.1), 99.9);
  return `${Number(shown.toFixed(1))}%`;
}
