// Loaded only when the address or the credentials have to come from the kubeconfig.
import type { Endpoint } from "@slipway/api";
import { messageOf } from "@slipway/async";
import { findInstallation, gatewayPod } from "@slipway/cluster/installation";
import {
  type Credentials,
  credentialsIn,
  KubeClient,
  loadCredentials,
  loadKubeconfig,
  openTunnel,
  PooledTransport,
} from "@slipway/kube";
import type { Path } from "./endpoint.ts";
import type { CommonOptions } from "./options.ts";

const GATEWAY_PORT = 8443;

export type ClientCredentials = Pick<Endpoint, "token" | "identity">;

/**
 * The token or the certificate that kubectl would use. `shellsHost` is the host of a gateway that only an environment
 * variable names. The context may have been switched since, and one cluster's token must not reach another's gateway.
 */
export async function kubeconfigCredentials(
  { kubeconfig, context }: CommonOptions,
  shellsHost?: string,
): Promise<ClientCredentials> {
  const credentials = loadCredentials(kubeconfig, context);
  const caller = await clientCredentialsOf(credentials);
  if (caller.token && shellsHost !== undefined && shellsHost !== credentials.server.hostname)
    throw new Error(
      "SLIPWAY_ADDRESS may not belong to the kubeconfig's cluster: set SLIPWAY_TOKEN, or give --address",
    );
  return caller;
}

/** The API server, as the kubeconfig's user. */
export function clientOf({ kubeconfig, context }: CommonOptions): KubeClient {
  return new KubeClient(new PooledTransport(loadCredentials(kubeconfig, context)));
}

/** A port-forward to the gateway of the kubeconfig's cluster. */
export async function tunnelToGateway(
  { kubeconfig, context }: CommonOptions,
  given?: ClientCredentials,
): Promise<Path> {
  const config = loadKubeconfig(kubeconfig, context);
  const credentials = credentialsIn(config);
  const client = new KubeClient(new PooledTransport(credentials));
  const installation = await findInstallation(client).catch((cause: unknown) => {
    throw new Error(`cannot find Slipway in the context ${config.currentContext}: ${messageOf(cause)}`, {
      cause,
    });
  });
  if (installation === undefined)
    throw new Error(
      `Slipway is not installed in the context ${config.currentContext}; install it, or give --address`,
    );

  const { namespace, plaintext } = installation;
  const caller = given ?? (await clientCredentialsOf(credentials));
  if (plaintext && caller.token === undefined)
    throw new Error("this gateway runs without TLS, and so cannot take a client certificate: give --token");
  const pod = async (): Promise<string> => (await gatewayPod(client, installation)).metadata.name;
  const tunnel = await openTunnel(config, { namespace, port: GATEWAY_PORT, pod });
  return {
    endpoint: { ...caller, address: tunnel.address, plaintext, isTunnel: true },
    title: `the gateway in ${namespace}`,
    connectionError: () =>
      tunnel.lastError &&
      `cannot port-forward to it, which needs the Role slipway-connect: ${tunnel.lastError}`,
    close() {
      tunnel.close();
      client.disconnect();
    },
  };
}

async function clientCredentialsOf(credentials: Credentials): Promise<ClientCredentials> {
  const currentToken = async (): Promise<string | undefined> =>
    /^Bearer (.*)$/s.exec((await credentials.access()).headers["Authorization"] ?? "")?.[1]?.trim();
  const {
    headers,
    tls: { cert, key },
  } = await credentials.access();
  if ("Impersonate-User" in headers)
    throw new Error("the kubeconfig's user impersonates another, which the gateway cannot: give --token");
  const identity = cert && key && { cert: Buffer.from(cert as string), key: Buffer.from(key as string) };
  const hasToken = Boolean(await currentToken());
  if (!identity && !hasToken)
    throw new Error("the kubeconfig's user has neither a token nor a client certificate: give --token");
  return {
    identity: identity || undefined,
    token: hasToken ? async () => (await currentToken()) ?? "" : undefined,
  };
}
