import { ApiError, collectionPath, type KubeClient, objectPath, unlessNotFound } from "@slipway/kube";
import { ConfigMap, type ImageBasedUpgrade, type Kind, LCA } from "@slipway/resources";
import { TerminalError } from "../host/host.ts";
import { inWaves, type Manifest, parseManifests, titleOf } from "./parse.ts";

const INVALID = [400, 422];

/** Returns them in the order in which to apply them. */
export async function loadManifests(client: KubeClient, { spec }: ImageBasedUpgrade): Promise<Manifest[]> {
  const manifests: Manifest[] = [];
  for (const ref of spec?.extraManifests ?? []) {
    const source = `ConfigMap ${ref.namespace}/${ref.name}`;
    const found = ref.namespace === "" ? undefined : await client.get(ConfigMap, ref);
    if (found === undefined) throw new TerminalError(`the ${source} does not exist`);
    for (const [key, text] of Object.entries(found.data ?? {}))
      manifests.push(...parseManifests(text, `${source}, key ${key}`));
  }
  return inWaves(manifests).flat();
}

/** Returns warnings and not errors, because the new version may accept what this one rejects. */
export async function dryRun(client: KubeClient, manifests: readonly Manifest[]): Promise<string[]> {
  const warnings: string[] = [];
  for (const [index, manifest] of manifests.entries()) {
    const warn = (why: string): number => warnings.push(`${titleOf(manifest)}: ${why}`);
    const kind = await discover(client, manifest.apiVersion, manifest.kind);
    try {
      if (kind === undefined) warn(unknownKind(manifest));
      else await apply(client, kind, manifest, "All");
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const hasNamespace = manifests
        .slice(0, index)
        .some((each) => each.kind === "Namespace" && each.metadata.name === manifest.metadata.namespace);
      // The upgrade will not grant a missing RBAC permission.
      if (error.status === 403)
        throw new TerminalError(`${titleOf(manifest)}: ${error.message}`, { cause: error });
      if (error.status !== 404 && !INVALID.includes(error.status)) throw error;
      if (error.status !== 404 || !hasNamespace) warn(error.message);
    }
  }
  return warnings;
}

export async function applyManifests(client: KubeClient, manifests: readonly Manifest[]): Promise<void> {
  for (const [index, manifest] of manifests.entries()) {
    const kind = await discover(client, manifest.apiVersion, manifest.kind);
    if (kind === undefined) {
      // The API server takes a moment to serve a kind whose CRD has just been created.
      const isJustDefined = manifests.slice(0, index).some((each) => defines(each, manifest));
      throw new (isJustDefined ? Error : TerminalError)(`${titleOf(manifest)}: ${unknownKind(manifest)}`);
    }
    await apply(client, kind, manifest).catch((error: unknown) => {
      const isTerminal = error instanceof ApiError && INVALID.includes(error.status);
      throw isTerminal
        ? new TerminalError(`${titleOf(manifest)}: ${error.message}`, { cause: error })
        : error;
    });
  }
}

/** Undefined if the cluster does not serve it. */
export async function discover(
  client: KubeClient,
  apiVersion: string,
  kind: string,
): Promise<Kind | undefined> {
  const [version = "", group = ""] = apiVersion.split("/").toReversed();
  const served = await client
    .call<{ resources: { name: string; kind: string; namespaced: boolean }[] }>({
      method: "GET",
      path: `${group === "" ? "/api" : "/apis"}/${apiVersion}`,
    })
    .catch(unlessNotFound);
  const found = served?.resources.find((each) => each.kind === kind && !each.name.includes("/"));
  return found && { group, version, kind, plural: found.name, namespaced: found.namespaced };
}

async function apply(client: KubeClient, kind: Kind, manifest: Manifest, dryRun?: "All"): Promise<void> {
  const { name, annotations } = manifest.metadata;
  const ref = { name, namespace: kind.namespaced ? manifest.metadata.namespace || "default" : undefined };
  const existing = await client.get(kind, ref);
  // A manifest saved from a cluster has that cluster's UID and version.
  const { uid, resourceVersion } = existing?.metadata ?? {};
  const body = { ...manifest, metadata: { ...manifest.metadata, ...ref, uid, resourceVersion } };
  const call = { body, query: { dryRun }, path: objectPath(kind, ref) };
  if (existing === undefined)
    await client.call({ ...call, method: "POST", path: collectionPath(kind, ref.namespace) });
  else if (annotations?.[LCA.applyType] !== "merge") await client.call({ ...call, method: "PUT" });
  else await client.call({ ...call, method: "PATCH", contentType: "application/merge-patch+json" });
}

function unknownKind({ apiVersion, kind }: Manifest): string {
  return `the cluster serves no ${kind} in ${apiVersion}`;
}

function defines(crd: Manifest, { apiVersion, kind }: Manifest): boolean {
  const spec = crd["spec"] as { group?: string; names?: { kind?: string } } | undefined;
  return (
    crd.kind === "CustomResourceDefinition" &&
    spec?.names?.kind === kind &&
    apiVersion.startsWith(`${spec.group}/`)
  );
}
