// Loaded only when the flags and the environment leave something to the kubeconfig.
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

export type Proof = Pick<Endpoint, "token" | "identity">;

/**
 * The token or the certificate with which kubectl would call. `shellsHost` is that of a gateway which only a variable
 * names: the context may have been switched since, and one cluster's token must not reach another's gateway.
 */
export async function proofInKubeconfig(
  { kubeconfig, context }: CommonOptions,
  shellsHost?: string,
): Promise<Proof> {
  const credentials = loadCredentials(kubeconfig, context);
  const proof = await proofIn(credentials);
  if (proof.token && shellsHost !== undefined && shellsHost !== credentials.server.hostname)
    throw new Error(
      "SLIPWAY_ADDRESS may not belong to the kubeconfig's cluster: set SLIPWAY_TOKEN, or give --address",
    );
  return proof;
}

/** The API server, as the kubeconfig's user. */
export function clientOf({ kubeconfig, context }: CommonOptions): KubeClient {
  return new KubeClient(new PooledTransport(loadCredentials(kubeconfig, context)));
}

/** A port-forward to the gateway of the kubeconfig's cluster. */
export async function tunnelToGateway({ kubeconfig, context }: CommonOptions, given?: Proof): Promise<Path> {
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
  const proof = given ?? (await proofIn(credentials));
  if (plaintext && proof.token === undefined)
    throw new Error("this gateway runs without TLS, and so cannot take a client certificate: give --token");
  const pod = async (): Promise<string> => (await gatewayPod(client, installation)).metadata.name;
  const tunnel = await openTunnel(config, { namespace, port: GATEWAY_PORT, pod });
  return {
    endpoint: { ...proof, address: tunnel.address, plaintext, isTunnel: true },
    title: `the gateway in ${namespace}`,
    obstacle: () =>
      tunnel.failure && `cannot port-forward to it, which needs the Role slipway-connect: ${tunnel.failure}`,
    close() {
      tunnel.close();
      client.disconnect();
    },
  };
}

async function proofIn(credentials: Credentials): Promise<Proof> {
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
