import { readFileSync } from "node:fs";
import type { Endpoint } from "@slipway/api";
import { choosesCluster, type CommonOptions, impersonationOf } from "./options.ts";

/** Why calls do not reach the gateway. Without an outage, it is this user who cannot get in. */
export interface Obstacle {
  readonly isOutage: boolean;
  readonly reason: string;
}

/** The kubeconfig gives no way to a gateway, though the API server may well take its user. */
export class NoAccessError extends Error {
  override readonly name = "NoAccessError";
}

/** A connection to the gateway, direct or through a port-forward. */
export interface Path {
  readonly endpoint: Endpoint;
  /** How to name the gateway in an error. */
  readonly title: string;
  /** What the tunnel knows, which says more than gRPC can. */
  readonly obstacle?: () => Obstacle | undefined;
  readonly close?: () => void;
}

/** Flags come before the environment, and that before the kubeconfig. */
export async function pathToGateway(options: CommonOptions, shell: NodeJS.ProcessEnv): Promise<Path> {
  const { plaintext } = options;
  const address = gatewayAddress(options, shell);
  const token = givenToken(options, shell);
  const given = token ? { token: () => token, impersonation: impersonationOf(options) } : undefined;
  if (!address) return (await import("./through-cluster.ts")).tunnelToGateway(options, given);

  if (plaintext && !given)
    throw new Error("--plaintext would expose the kubeconfig's credentials: give --token");
  const host = URL.parse(`https://${address}`)?.hostname ?? "";
  const fromShell = options.address === undefined ? host : undefined;
  const credentials =
    given ?? (await (await import("./through-cluster.ts")).kubeconfigCredentials(options, fromShell));
  const ca = plaintext ? undefined : gatewayAuthority(options, shell);
  return {
    endpoint: { ...credentials, address, plaintext, ca, mayUseProxy: !isLoopback(host) },
    title: address,
  };
}

/** Undefined if the gateway is to be found from the kubeconfig. */
export function gatewayAddress(options: CommonOptions, shell: NodeJS.ProcessEnv): string | undefined {
  return (options.address ?? variablesFor(options, shell)["SLIPWAY_ADDRESS"]) || undefined;
}

export function givenToken(options: CommonOptions, shell: NodeJS.ProcessEnv): string | undefined {
  return (options.token ?? variablesFor(options, shell)["SLIPWAY_TOKEN"])?.trim() || undefined;
}

export function gatewayAuthority(options: CommonOptions, shell: NodeJS.ProcessEnv): Buffer | undefined {
  const file = options.caFile ?? variablesFor(options, shell)["SLIPWAY_CA_FILE"];
  return file ? readCertificate(file) : undefined;
}

export function isLoopback(host: string): boolean {
  return /^(127(\.\d+){3}|\[::1\]|localhost)$/.test(host);
}

function variablesFor(options: CommonOptions, shell: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return choosesCluster(options) ? {} : shell;
}

function readCertificate(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (cause) {
    throw new Error(`cannot read the CA file ${path} (${(cause as NodeJS.ErrnoException).code})`, { cause });
  }
}
