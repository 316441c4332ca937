import type { Metric, Path } from "@slipway/resources";
import { providerNamesOf } from "../../templates/metric.ts";
import type { Provider } from "../provider-kit/provider.ts";
import { cloudWatch } from "./cloud-watch.ts";
import { datadog } from "./datadog.ts";
import { graphite } from "./graphite.ts";
import { grpc } from "./grpc.ts";
import { influxdb } from "./influxdb.ts";
import { job } from "./job/index.ts";
import { judge } from "./judge/index.ts";
import { newRelic } from "./new-relic.ts";
import { prometheus } from "./prometheus.ts";
import { web } from "./web.ts";

export const PROVIDERS: readonly Provider[] = [
  prometheus,
  web,
  job,
  datadog,
  newRelic,
  cloudWatch,
  influxdb,
  graphite,
  judge,
  grpc,
];

/** Undefined for a provider that Slipway does not support. */
export function providerOf(metric: Metric): Provider | undefined {
  return PROVIDERS.find((provider) => configOf(provider, metric) !== undefined);
}

/** Where a provider's config is in a metric. */
export function pathOf(provider: Provider): Path {
  return isPlugin(provider) ? ["provider", "plugin", provider.key] : ["provider", provider.key];
}

export function configOf(provider: Provider, metric: Metric): unknown {
  const configs = isPlugin(provider) ? metric.provider.plugin : metric.provider;
  return (configs as Readonly<Record<string, unknown>> | undefined)?.[provider.key];
}

export function unsupportedMessage(metric: Metric): string {
  const builtIn = PROVIDERS.filter((provider) => !isPlugin(provider)).map(({ key }) => key);
  const plugins = new Intl.ListFormat("en").format(PROVIDERS.filter(isPlugin).map(({ key }) => key));
  return `provider ${providerNamesOf(metric).join()} is not supported; Slipway supports ${builtIn.join(", ")}, and the plugins ${plugins}`;
}

function isPlugin({ key }: Provider): boolean {
  return key.includes("/");
}
