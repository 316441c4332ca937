// Gathers the objects around a Deployment, from the cluster or from files.
import { isDeepStrictEqual } from "node:util";
import { findTool } from "@slipway/cluster/find-tool";
import { ApiError, isNotFound, type KubeClient } from "@slipway/kube";
import {
  apiVersionOf,
  ARGO_ROLLOUTS,
  dotted,
  errorAt,
  keyOf,
  type KubeObject,
  type Path,
  resourceName,
} from "@slipway/resources";
import { z } from "zod";
import type { Entry, LocatedFinding } from "../lint/check.ts";
import { readPaths } from "../lint/files.ts";
import { lineOf } from "../lint/report.ts";
import type { CommonOptions } from "../options.ts";
import { allOf, INPUTS } from "./kinds.ts";

export interface Found {
  readonly objects: readonly KubeObject[];
  /** Completes "there is no Deployment …". */
  readonly where: string;
  /** Argo Rollouts would take a Rollout that has no instance id. */
  readonly isBesideArgo: boolean;
  readonly notes: readonly string[];
}

export async function readFiles(
  paths: readonly string[],
  { namespace, exclude }: CommonOptions & { readonly exclude?: readonly string[] },
): Promise<Found> {
  const { entries, findings } = await readPaths(paths, namespace, exclude);
  const inNamespace = entries.filter(({ object }) => !namespace || object.metadata.namespace === namespace);
  // A file that cannot be read might hold the HPA or a Service, so none is skipped.
  const faults = [...findings.filter(({ severity }) => severity === "fault"), ...faultsAmong(inNamespace)];
  if (faults.length > 0) throw new Error(faults.map((fault) => lineOf(fault)).join("\n"));

  const distinct = new Map(inNamespace.map(({ object }) => [identityOf(object), object]));
  const where = `in these files${namespace ? ` for the namespace ${namespace}` : ""}`;
  return { objects: [...distinct.values()], where, isBesideArgo: false, notes: [] };
}

function* faultsAmong(entries: readonly Entry[]): Generator<LocatedFinding> {
  const seen = new Map<string, Entry>();
  for (const { object, source } of entries) {
    const input = INPUTS.find(({ kind }) => allOf(kind, [object]).length > 0);
    if (input === undefined) continue;
    const fault = (path: Path, message: string): LocatedFinding => ({
      file: source?.file,
      line: source?.lineOf(path),
      kind: object.kind,
      ...errorAt(dotted(path), message),
    });
    const shape = z.object({ metadata: z.object({ name: z.string() }), spec: input.spec });
    for (const { path, message } of shape.safeParse(object).error?.issues ?? [])
      yield fault(path as Path, message);

    const twin = seen.get(identityOf(object));
    if (twin && !isDeepStrictEqual(twin.object, object))
      yield fault(
        ["metadata", "name"],
        `${twin.source?.file} has another "${object.metadata.name}"; give the files of one environment, or --exclude the rest`,
      );
    seen.set(identityOf(object), { object, ...(source && { source }) });
  }
}

function identityOf({ apiVersion, kind, metadata }: KubeObject): string {
  return `${apiVersion.split("/").at(-2) ?? ""} ${kind} ${keyOf(metadata)}`;
}

/** Reads the API server directly, since Slipway may not be installed yet. */
export async function readCluster(namespace: string, options: CommonOptions): Promise<Found> {
  const client = (await import("../through-cluster.ts")).clientOf(options);
  const forbidden: string[] = [];
  try {
    const lists = await Promise.all(
      INPUTS.map(async ({ kind, isNeeded }) => {
        try {
          const objects = await client.list(kind, { namespace: kind.namespaced ? namespace : undefined });
          return objects.map((object) => ({
            ...object,
            apiVersion: object.apiVersion || apiVersionOf(kind),
          }));
        } catch (error) {
          if (isForbidden(error) && !isNeeded) forbidden.push(resourceName(kind));
          else if (!isNotFound(error)) throw error;
          return [];
        }
      }),
    );
    return {
      objects: lists.flat(),
      where: `in the namespace ${namespace}`,
      isBesideArgo: await isBesideArgo(client, namespace),
      notes:
        forbidden.length > 0
          ? [`You may not list ${forbidden.toSorted().join(", ")}, so none was found.`]
          : [],
    };
  } finally {
    client.disconnect();
  }
}

async function isBesideArgo(client: KubeClient, namespace: string): Promise<boolean> {
  try {
    const { everywhere, namespaces } = await findTool(client, ARGO_ROLLOUTS);
    return everywhere !== undefined || namespaces.has(namespace);
  } catch (error) {
    if (isForbidden(error)) return false;
    throw error;
  }
}

function isForbidden(error: unknown): boolean {
  return error instanceof ApiError && error.status === 403;
}
