import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Manifest } from "@slipway/install";
import { decode } from "@slipway/kube/yaml";
import { manifestsIn } from "./manifest-file.ts";

/** The CRDs in the YAML and JSON files under a directory. Anything else there is skipped. */
export function readCrds(dir: string): Manifest[] {
  if (!existsSync(dir) || !statSync(dir).isDirectory()) throw new Error(`--crds ${dir}: not a directory`);

  const crds = readdirSync(dir, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.(ya?ml|json)$/i.test(name))
    .toSorted()
    .map((name) => join(dir, name))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
    .flatMap((file) => crdsIn(decode(readFileSync(file)), file));
  if (crds.length === 0) throw new Error(`--crds ${dir}: it holds no CustomResourceDefinition`);
  return crds;
}

export function crdsIn(text: string, file: string): Manifest[] {
  // A file that cannot hold a CRD is not parsed, so it need not be valid.
  if (!text.includes("CustomResourceDefinition")) return [];
  return manifestsIn(text, file).flatMap((manifest) => crdsOf(manifest, file));
}

/** If several CRDs have one name, the last one wins. */
export function latestByName(crds: readonly Manifest[]): Manifest[] {
  return [...new Map(crds.map((crd) => [crd.metadata.name, crd])).values()];
}

function crdsOf(value: unknown, file: string): Manifest[] {
  const object = (value ?? {}) as Partial<Manifest>;
  if (Array.isArray(object["items"])) return object["items"].flatMap((item) => crdsOf(item, file));
  if (object.kind !== "CustomResourceDefinition") return [];
  if (typeof object.metadata?.name !== "string") throw new Error(`${file}: a CRD has no metadata.name`);

  // A CRD exported from a cluster has a resourceVersion, which the API server rejects on a create.
  const { resourceVersion: _, ...metadata }: Manifest["metadata"] & { resourceVersion?: unknown } =
    object.metadata;
  return [{ ...(object as Manifest), metadata }];
}
