import { MetricProviderServiceService } from "@slipway/api/provider";
import { childSignal, messageOf } from "@slipway/async";
import { checkedAddresses, checkHost, RateLimitedError } from "@slipway/http";
import { namespaceOf } from "@slipway/resources";
import { ChannelCredentials, ClientError, createChannel, createClient, Metadata, Status } from "nice-grpc";
import { z } from "zod";
import { emptyJsonResults } from "../provider-kit/empty-results.ts";
import {
  headersOf,
  MAX_REPLY_BYTES,
  MAX_TIMEOUT_SECONDS,
  retryWhileRateLimited,
} from "../provider-kit/http.ts";
import { lintSettings } from "../provider-kit/lint.ts";
import { duration, settingsOf } from "../provider-kit/parse.ts";
import type { MeasureRequest, Provider, ProviderContext } from "../provider-kit/provider.ts";
import type { MeasureResponse } from "../provider-kit/reply.ts";
import { grpcReply } from "../replies/grpc.ts";

const PROXY_VARIABLES = ["grpc_proxy", "https_proxy", "http_proxy"];

const fields = z.strictObject({
  // Other gRPC targets are not allowed, since `unix:` would reach this service's own sockets.
  address: z.string().regex(/^([\w.-]+|\[[\da-f:]+\]):\d+$/i, "must be HOST:PORT, with no scheme or path"),
  plaintext: z.boolean().default(false),
  timeout: duration("10s"),
  headers: z.array(z.object({ key: z.string(), value: z.string() })).optional(),
  config: z.unknown().optional(),
});

/** Calls a user's own provider. It is sent none of Slipway's credentials. */
export const grpc: Provider = {
  key: "slipway/grpc",
  measure,
  lint: (config, at) => lintSettings(fields, config, at),
  emptyResults: emptyJsonResults,
  conditionsAreOptional: true,
};

async function measure(
  settings: unknown,
  { ordinal, now, signal, evaluate }: MeasureRequest,
  { run, metricName }: ProviderContext,
): Promise<MeasureResponse> {
  const { address, plaintext, timeout, headers, config = {} } = settingsOf("slipway/grpc", fields, settings);
  const request = {
    configJson: JSON.stringify(config),
    namespace: namespaceOf(run),
    run: run.metadata.name,
    metric: metricName,
    ordinal,
    time: new Date(now),
  };
  const reply = await retryWhileRateLimited(signal, async () => {
    const security = plaintext ? ChannelCredentials.createInsecure() : ChannelCredentials.createSsl();
    const channel = createChannel(await targetOf(address), security, {
      "grpc.default_authority": address,
      "grpc.ssl_target_name_override": new URL(`grpc://${address}`).hostname,
      "grpc.service_config_disable_resolution": 1,
      "grpc.max_receive_message_length": MAX_REPLY_BYTES,
    });
    const call = childSignal(signal, Math.min(timeout, MAX_TIMEOUT_SECONDS * 1000));
    try {
      const options = { signal: call.signal, metadata: Metadata(headersOf(headers)) };
      return await createClient(MetricProviderServiceService, channel).measure(request, options);
    } catch (error) {
      if (isRateLimit(error)) throw new RateLimitedError("rate limited");
      const cause = error instanceof ClientError ? `${Status[error.code]}: ${error.details}` : undefined;
      throw new Error(`${address}: ${cause ?? messageOf(call.signal.aborted ? call.signal.reason : error)}`, {
        cause: error,
      });
    } finally {
      call.abort();
      channel.close();
    }
  });
  return evaluate(grpcReply, reply);
}

/** Dials the IP addresses that were checked, so that DNS cannot give other ones in between. */
async function targetOf(address: string): Promise<string> {
  const { hostname, port } = new URL(`grpc://${address}`);
  const rethrow = (cause: unknown): never => {
    throw new Error(`${address}: ${messageOf(cause)}`, { cause });
  };
  // A proxy and `no_proxy` both need the host name, so it is not replaced by its addresses.
  if (PROXY_VARIABLES.some((name) => process.env[name]))
    return checkHost(hostname, Number(port)).then(() => `dns:///${address}`, rethrow);
  const all = await checkedAddresses(hostname, Number(port)).catch(rethrow);
  const ipv4 = all.filter(({ family }) => family === 4);
  return ipv4.length > 0
    ? `ipv4:${ipv4.map((each) => `${each.address}:${port}`).join()}`
    : `ipv6:${all.map((each) => `[${each.address}]:${port}`).join()}`;
}

/** gRPC gives the same code to a reply that is too large, and only the message tells the two apart. */
function isRateLimit(error: unknown): boolean {
  return (
    error instanceof ClientError &&
    error.code === Status.RESOURCE_EXHAUSTED &&
    !error.details.startsWith("Received message")
  );
}
