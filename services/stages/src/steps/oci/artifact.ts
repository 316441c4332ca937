import type { Offload } from "@slipway/workers/task";
import type { ArtifactStore, Blob, RawManifest } from "../../clients/registries/artifacts.ts";
import { digestOf } from "../../clients/registries/client.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { type Annotations, changeManifestTask, readManifestTask } from "./manifest.ts";

/** All that a copy of an image, a chart or an index has to write. */
export interface Artifact {
  readonly top: RawManifest;
  /** By digest. Members come before the index that lists them, as a registry needs. */
  readonly members: ReadonlyMap<string, RawManifest>;
  readonly blobs: readonly Blob[];
}

const MAX_MANIFESTS = 1000;
const MAX_MANIFEST_MIB = 32;
/** Such as Windows' base layers, which are fetched from their makers. */
const NOT_IN_REGISTRY = /\.(foreign|nondistributable)\./;

/** Reads an artifact's manifests, and adds the annotations. A key is for images unless it starts with `index:`. */
export async function readArtifact(
  store: ArtifactStore,
  version: string,
  annotations: Annotations,
  offload: Offload,
): Promise<Artifact> {
  const [forIndex, forImages] = [
    scoped(annotations, /^index:/),
    scoped(annotations, /^(?!index:)(manifest:)?/),
  ];
  const [members, blobs] = [new Map<string, RawManifest>(), new Map<string, Blob>()];
  let [count, size] = [0, 0];

  async function visit(reference: string, isAnnotated: boolean): Promise<RawManifest> {
    const raw = await store.readManifest(reference);
    if (++count > MAX_MANIFESTS || (size += raw.bytes.length) > MAX_MANIFEST_MIB << 20)
      throw new TerminalError(
        `it has more than ${MAX_MANIFESTS} manifests, or ${MAX_MANIFEST_MIB} MiB of them`,
      );
    const manifest = await offload(readManifestTask, raw);

    const changed = new Map<string, Blob>();
    if ("manifests" in manifest) {
      for (const { digest, isAttestation } of manifest.manifests) {
        const member = await visit(digest, isAnnotated && !isAttestation);
        const isSame = digestOf(member.bytes, digest.replace(/:.*/, "")) === digest;
        if (!isSame)
          changed.set(digest, { digest: digestOf(member.bytes, "sha256"), size: member.bytes.length });
        members.set(changed.get(digest)?.digest ?? digest, member);
      }
    } else {
      for (const blob of [manifest.config, ...manifest.layers])
        if (!NOT_IN_REGISTRY.test(blob.mediaType)) blobs.set(blob.digest, blob);
    }

    const changes = {
      bytes: raw.bytes,
      annotations: "manifests" in manifest ? forIndex : forImages,
      members: changed,
    };
    const json = isAnnotated ? await offload(changeManifestTask, changes) : undefined;
    return json === undefined ? raw : { ...raw, bytes: Buffer.from(json) };
  }

  const top = await visit(version, Object.keys(annotations).length > 0);
  return { top, members, blobs: [...blobs.values()] };
}

function scoped(annotations: Annotations, prefix: RegExp): Annotations {
  const entries = Object.entries(annotations).filter(([key]) => prefix.test(key));
  return Object.fromEntries(entries.map(([key, value]) => [key.replace(prefix, ""), value]));
}
