// `helm uninstall` decides what to keep from its own record of a release, and not from the objects in the cluster.
import { gunzipSync, gzipSync } from "node:zlib";
import type { KubeClient } from "@slipway/kube";
import { parseDocuments } from "@slipway/kube/yaml";
import { ConfigMap, type KubeObject, type Ref, Secret } from "@slipway/resources";
import { Document, isAlias, isMap } from "yaml";
import { KEPT, RESOURCE_POLICY } from "./kept.ts";
import { placeOf } from "./steps.ts";

/** The latest revision of a release, which is the one that Helm uninstalls. */
export interface HelmRecord {
  readonly stored: Secret | ConfigMap;
  readonly contents: { readonly manifest: string };
}

/** The release that installed an object, if Helm did. */
export function releaseOf({ metadata: { annotations = {} } }: KubeObject): Ref | undefined {
  const { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace } = annotations;
  return name && namespace ? { name, namespace } : undefined;
}

/** Undefined if the release is uninstalled, or Helm keeps its records outside the cluster. */
export async function readRecord(
  { name, namespace }: Ref,
  client: KubeClient,
): Promise<HelmRecord | undefined> {
  const where = { namespace, labelSelector: "owner=helm" };
  const revisionOf = ({ metadata }: KubeObject): number => Number(metadata.labels?.["version"]);
  const stored = [...(await client.list(ConfigMap, where)), ...(await client.list(Secret, where))]
    .filter((each) => each.metadata.name === `sh.helm.release.v1.${name}.v${revisionOf(each)}`)
    .toSorted((a, b) => revisionOf(a) - revisionOf(b))
    .at(-1);
  if (stored === undefined || stored.metadata.labels?.["status"] === "uninstalled") return undefined;
  const contents = unpack(stored);
  if (typeof contents?.manifest !== "string")
    throw new Error(`${placeOf(stored)} is not a readable record of a Helm release`);
  return { stored, contents };
}

function unpack({ kind, data }: Secret | ConfigMap): HelmRecord["contents"] | undefined {
  try {
    const text = data?.["release"] ?? "";
    const packed = Buffer.from(kind === Secret.kind ? atob(text) : text, "base64");
    return JSON.parse(gunzipSync(packed).toString()) as HelmRecord["contents"];
  } catch {
    // A parser's message quotes its input, and a record holds the release's Secrets.
    return undefined;
  }
}

export async function writeManifest(
  { stored, contents }: HelmRecord,
  manifest: string,
  client: KubeClient,
): Promise<void> {
  const packed = gzipSync(JSON.stringify({ ...contents, manifest })).toString("base64");
  const metadata = { resourceVersion: stored.metadata.resourceVersion };
  await (stored.kind === Secret.kind
    ? client.patch(Secret, stored.metadata, { metadata, data: { release: btoa(packed) } })
    : client.patch(ConfigMap, stored.metadata, { metadata, data: { release: packed } }));
}

/** Marks the chosen objects of a manifest to be kept, and returns those that were not yet. The rest keep their text. */
export function markKept(
  manifest: string,
  isChosen: (object: KubeObject) => boolean,
): { manifest: string; marked: KubeObject[] } {
  const parts = manifest.split(/^(?=---)/m).map((text) => {
    // Every scalar stays text, so that Helm reads `0755` as it did before.
    const [document = new Document()] = parseDocuments(text, { schema: "failsafe" }).documents;
    const object = document.toJS() as Partial<KubeObject> | null;
    return { text, document, object: object?.metadata ? (object as KubeObject) : undefined };
  });
  const all = parts.flatMap(({ object }) => object ?? []);
  const marked = all.filter(
    (object) => isChosen(object) && object.metadata.annotations?.[RESOURCE_POLICY] !== KEPT[RESOURCE_POLICY],
  );
  const texts = parts.map(({ text, document, object }) => {
    if (object === undefined || !marked.includes(object)) return text;
    const path = ["metadata", "annotations"];
    // They may be absent, null, or an alias of the labels.
    const written = document.getIn(path);
    const annotations = isAlias(written) ? written.resolve(document)?.clone() : written;
    if (isMap(annotations)) document.setIn(path, annotations);
    else document.deleteIn(path);
    document.setIn([...path, RESOURCE_POLICY], KEPT[RESOURCE_POLICY]);
    return document.toString({ lineWidth: 0 });
  });
  return { manifest: texts.join(""), marked };
}
