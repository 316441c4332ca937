// Loaded only when the address or the credentials have to come from the kubeconfig.
import type { Endpoint } from "@slipway/api";
import { messageOf } from "@slipway/async";
import { findInstallation, gatewayPod } from "@slipway/cluster/installation";
import {
  ApiError,
  type Credentials,
  credentialsIn,
  impersonationIn,
  KubeClient,
  openTunnel,
  overriddenKubeconfig,
  PooledTransport,
} from "@slipway/kube";
import { NoAccessError, type Path } from "./endpoint.ts";
import { type CommonOptions, impersonationOf } from "./options.ts";

const GATEWAY_PORT = 8443;

type Config = ReturnType<typeof overriddenKubeconfig>;
export type ClientCredentials = Pick<Endpoint, "token" | "identity" | "impersonation">;

/**
 * The token or the certificate that kubectl would use. `shellsHost` is the host of a gateway that only an environment
 * variable names. The context may have been switched since, and one cluster's token must not reach another's gateway.
 */
export async function kubeconfigCredentials(
  options: CommonOptions,
  shellsHost?: string,
): Promise<ClientCredentials> {
  const config = configOf(options);
  const credentials = credentialsIn(config);
  const caller = await callerIn(config, credentials);
  if (caller.token && shellsHost !== undefined && shellsHost !== credentials.server.hostname)
    throw new Error(
      "SLIPWAY_ADDRESS may not belong to the kubeconfig's cluster: set SLIPWAY_TOKEN, or give --address",
    );
  return caller;
}

/** The API server, as the user whom the flags and the kubeconfig name. */
export function clientOf(options: CommonOptions, credentials = credentialsOf(options)): KubeClient {
  return new KubeClient(new PooledTransport(credentials), { timeoutMs: options.requestTimeout || undefined });
}

export function credentialsOf(options: CommonOptions): Credentials {
  return credentialsIn(configOf(options));
}

/** A port-forward to the gateway of the kubeconfig's cluster. */
export async function tunnelToGateway(options: CommonOptions, given?: ClientCredentials): Promise<Path> {
  // A given token may be good only for the gateway, so the kubeconfig's user forwards the port.
  const asStored = { token: undefined, as: undefined, asGroup: undefined, asUid: undefined };
  const config = configOf(given && !options.server ? { ...options, ...asStored } : options);
  const credentials = credentialsIn(config);
  const client = clientOf(options, credentials);
  const installation = await findInstallation(client).catch((cause: unknown) => {
    const message = `cannot find Slipway in the context ${config.currentContext}: ${messageOf(cause)}`;
    throw new (cause instanceof ApiError ? NoAccessError : Error)(message, { cause });
  });
  if (installation === undefined)
    throw new NoAccessError(
      `Slipway is not installed in the context ${config.currentContext}; install it, or give --address`,
    );

  const { namespace, plaintext } = installation;
  const caller = given ?? (await callerIn(config, credentials));
  if (plaintext && caller.token === undefined)
    throw new NoAccessError(
      "this gateway runs without TLS, and so cannot take a client certificate: give --token",
    );
  let hasNoPod = false;
  const pod = async (): Promise<string> => {
    const found = await gatewayPod(client, installation).catch((error: unknown) => {
      hasNoPod = !(error instanceof ApiError);
      throw error;
    });
    hasNoPod = false;
    return found.metadata.name;
  };
  const tunnel = await openTunnel(config, { namespace, port: GATEWAY_PORT, pod });
  return {
    endpoint: { ...caller, address: tunnel.address, plaintext, isTunnel: true },
    title: `the gateway in ${namespace}`,
    obstacle() {
      const { lastError } = tunnel;
      if (lastError === undefined) return undefined;
      return hasNoPod
        ? { isOutage: true, reason: lastError }
        : {
            isOutage: false,
            reason: `cannot port-forward to it, which needs the Role slipway-connect: ${lastError}`,
          };
    },
    close() {
      tunnel.close();
      client.disconnect();
    },
  };
}

function configOf(options: CommonOptions): Config {
  return overriddenKubeconfig({ ...options, impersonation: impersonationOf(options) });
}

async function callerIn(config: Config, credentials: Credentials): Promise<ClientCredentials> {
  const currentToken = async (): Promise<string | undefined> =>
    /^Bearer (.*)$/s.exec(String((await credentials.access()).headers["Authorization"]))?.[1]?.trim();
  const { cert, key } = (await credentials.access()).tls;
  const identity = cert && key && { cert: Buffer.from(cert as string), key: Buffer.from(key as string) };
  const hasToken = Boolean(await currentToken());
  if (!identity && !hasToken)
    throw new NoAccessError(
      "the kubeconfig's user has neither a token nor a client certificate: give --token",
    );
  return {
    identity: identity || undefined,
    token: hasToken ? async () => (await currentToken()) ?? "" : undefined,
    impersonation: impersonationIn(config),
  };
}
