import type { Metric } from "@slipway/resources";
import { JUDGE_PLUGIN, pluginConfig, providersOf } from "../../templates/metric.ts";
import type { Provider, Surroundings } from "../provider-kit/provider.ts";

const GRPC_PLUGIN = "slipway/grpc";
const BUILT_IN = ["prometheus", "web", "job", "datadog", "newRelic", "cloudWatch", "influxdb", "graphite"];
const PLUGINS = [JUDGE_PLUGIN, GRPC_PLUGIN];

/** As `providersOf` names them. */
export const PROVIDERS: readonly string[] = [...BUILT_IN, ...PLUGINS.map((plugin) => `plugin ${plugin}`)];

export function refusalOf(metric: Metric): string {
  return `provider ${providersOf(metric).join()} is not supported; Slipway supports ${BUILT_IN.join(", ")}, and the plugins ${PLUGINS.join(" and ")}`;
}

/** Loads a provider's code on first use. One that Slipway lacks can only fail, and says why. */
export async function providerFor(metric: Metric, surroundings: Surroundings): Promise<Provider> {
  const { prometheus, web, job, datadog, newRelic, cloudWatch, influxdb, graphite } = metric.provider;
  const [judge, grpc] = PLUGINS.map((name) => pluginConfig(metric.provider, name));
  if (prometheus) return (await import("./prometheus.ts")).prometheus(prometheus, surroundings);
  if (web) return (await import("./web.ts")).web(web);
  if (job) return (await import("./job/index.ts")).job(job, surroundings);
  if (datadog) return (await import("./datadog.ts")).datadog(datadog, surroundings);
  if (newRelic) return (await import("./new-relic.ts")).newRelic(newRelic, surroundings);
  if (cloudWatch) return (await import("./cloud-watch.ts")).cloudWatch(cloudWatch, surroundings);
  if (influxdb) return (await import("./influxdb.ts")).influxdb(influxdb, surroundings);
  if (graphite) return (await import("./graphite.ts")).graphite(graphite);
  if (judge !== undefined) return (await import("./judge/index.ts")).judge(judge, surroundings);
  if (grpc !== undefined) return (await import("./grpc.ts")).grpc(grpc, surroundings);

  return { measure: () => Promise.reject(new Error(refusalOf(metric))) };
}
