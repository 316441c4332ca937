import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { readValues } from "@slipway/kube/yaml";
import type { CommonOptions } from "./options.ts";

interface Kubeconfig {
  readonly "current-context"?: string;
  readonly contexts?: readonly {
    readonly name?: string;
    readonly context?: { readonly namespace?: string };
  }[];
}

const POD_NAMESPACE_FILE = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";

/** The namespace that kubectl would use. Where several files set the same thing, the first wins. */
export function contextNamespace(
  env: NodeJS.ProcessEnv,
  { kubeconfig, context }: CommonOptions = {},
): string {
  const paths = (kubeconfig || env["KUBECONFIG"] || join(homedir(), ".kube", "config")).split(delimiter);
  const configs = paths.filter((path) => existsSync(path)).map(read);
  if (configs.length === 0 && env["KUBERNETES_SERVICE_HOST"]) return podNamespace(env);
  const current = context || configs.map((config) => config["current-context"]).find(Boolean);
  const entry = configs.flatMap(({ contexts }) => contexts ?? []).find(({ name }) => name === current);
  return entry?.context?.namespace || "default";
}

function podNamespace(env: NodeJS.ProcessEnv): string {
  return (
    env["POD_NAMESPACE"] ||
    (existsSync(POD_NAMESPACE_FILE) && readFileSync(POD_NAMESPACE_FILE, "utf8").trim()) ||
    "default"
  );
}

function read(path: string): Kubeconfig {
  try {
    return (readValues(readFileSync(path))[0] as Kubeconfig | undefined) ?? {};
  } catch (cause) {
    // Guessing could act on the wrong namespace.
    throw new Error(`cannot read the kubeconfig ${path}; fix it, or give --namespace`, { cause });
  }
}
