// `helm uninstall` decides what to keep from its own record of a release, and not from the objects in the cluster.
import { gunzipSync, gzipSync } from "node:zlib";
import type { KubeClient } from "@slipway/kube";
import { type KubeObject, type Ref, Secret } from "@slipway/resources";
import { parseDocument } from "yaml";
import { KEPT, RESOURCE_POLICY } from "./kept.ts";

/** The latest revision of a release. */
export interface HelmRecord {
  readonly secret: Secret;
  readonly contents: { readonly manifest: string };
}

/** The release that installed an object, if Helm did. */
export function releaseOf({ metadata: { annotations = {} } }: KubeObject): Ref | undefined {
  const { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace } = annotations;
  return name && namespace ? { name, namespace } : undefined;
}

/** Undefined if the release is uninstalled, or Helm keeps its records elsewhere than in Secrets. */
export async function readRecord(
  { name, namespace }: Ref,
  client: KubeClient,
): Promise<HelmRecord | undefined> {
  const revisionOf = ({ metadata }: Secret): number => Number(metadata.labels?.["version"]);
  const revisions = await client.list(Secret, { namespace, labelSelector: `owner=helm,name=${name}` });
  const secret = revisions.toSorted((a, b) => revisionOf(a) - revisionOf(b)).at(-1);
  if (secret === undefined || secret.metadata.labels?.["status"] === "uninstalled") return undefined;
  const packed = Buffer.from(atob(secret.data?.["release"] ?? ""), "base64");
  return { secret, contents: JSON.parse(gunzipSync(packed).toString()) as HelmRecord["contents"] };
}

export async function writeManifest(
  { secret, contents }: HelmRecord,
  manifest: string,
  client: KubeClient,
): Promise<void> {
  const release = btoa(gzipSync(JSON.stringify({ ...contents, manifest })).toString("base64"));
  const { resourceVersion } = secret.metadata;
  await client.patch(Secret, secret.metadata, { metadata: { resourceVersion }, data: { release } });
}

/** Marks the chosen objects of a manifest to be kept, and returns those that were not yet. The rest keep their text. */
export function markKept(
  manifest: string,
  isChosen: (object: KubeObject, all: readonly KubeObject[]) => boolean,
): { manifest: string; marked: KubeObject[] } {
  const parts = manifest.split(/^(?=---)/m).map((text) => {
    const document = parseDocument(text, { uniqueKeys: false });
    const object = document.toJS() as Partial<KubeObject> | null;
    return { text, document, object: object?.metadata ? (object as KubeObject) : undefined };
  });
  const all = parts.flatMap(({ object }) => object ?? []);
  const marked = all.filter(
    (object) =>
      isChosen(object, all) && object.metadata.annotations?.[RESOURCE_POLICY] !== KEPT[RESOURCE_POLICY],
  );
  const texts = parts.map(({ text, document, object }) => {
    if (object === undefined || !marked.includes(object)) return text;
    if (!object.metadata.annotations) document.deleteIn(["metadata", "annotations"]);
    document.setIn(["metadata", "annotations", RESOURCE_POLICY], KEPT[RESOURCE_POLICY]);
    return document.toString();
  });
  return { manifest: texts.join(""), marked };
}
