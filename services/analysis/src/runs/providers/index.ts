import type { Metric, Path } from "@slipway/resources";
import { providerNamesOf } from "../../templates/metric.ts";
import type { Provider, ProviderContext, ProviderDefinition } from "../provider-kit/provider.ts";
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

export const PROVIDERS: readonly ProviderDefinition[] = [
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
export function providerOf(metric: Metric): ProviderDefinition | undefined {
  return PROVIDERS.find((definition) => configOf(definition, metric) !== undefined);
}

/** Where a provider's config is in a metric. */
export function pathOf(definition: ProviderDefinition): Path {
  return isPlugin(definition) ? ["provider", "plugin", definition.key] : ["provider", definition.key];
}

export function configOf(definition: ProviderDefinition, { provider }: Metric): unknown {
  const configs = isPlugin(definition) ? provider.plugin : provider;
  return (configs as Readonly<Record<string, unknown>> | undefined)?.[definition.key];
}

/** An unsupported provider gives an Error at every measurement. */
export function createProvider(metric: Metric, context: ProviderContext): Provider {
  const definition = providerOf(metric);
  if (definition === undefined)
    return { measure: () => Promise.reject(new Error(unsupportedMessage(metric))) };
  return definition.create(configOf(definition, metric), context);
}

export function unsupportedMessage(metric: Metric): string {
  const builtIn = PROVIDERS.filter((definition) => !isPlugin(definition)).map(({ key }) => key);
  const plugins = new Intl.ListFormat("en").format(PROVIDERS.filter(isPlugin).map(({ key }) => key));
  return `provider ${providerNamesOf(metric).join()} is not supported; Slipway supports ${builtIn.join(", ")}, and the plugins ${plugins}`;
}

function isPlugin({ key }: ProviderDefinition): boolean {
  return key.includes("/");
}
