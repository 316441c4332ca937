// Reads and changes OCI manifests, in a worker.
import { defineTask, type Task } from "@slipway/workers/task";
import { z } from "zod";
import type { Blob, RawManifest } from "../../clients/registries/artifacts.ts";
import { digest } from "../../clients/registries/documents.ts";
import { jsonOf } from "../../clients/registries/json.ts";
import { TerminalError } from "../../model/terminal-error.ts";

export type Annotations = Readonly<Record<string, string>>;

/** How BuildKit ties an attestation in an index to the image that it describes. */
const DESCRIBED_DIGEST = "vnd.docker.reference.digest";
const MAX_DESCRIPTORS = 1000;

const annotationMap = z.record(z.string(), z.string()).nullish();
const descriptor = z.object({ mediaType: z.string().default(""), digest, size: z.int().min(0) });
const member = descriptor
  .extend({
    platform: z.object({ os: z.string(), architecture: z.string() }).partial().optional(),
    annotations: annotationMap,
  })
  .transform(({ annotations, ...rest }) => ({
    ...rest,
    isAttestation: annotations?.[DESCRIBED_DIGEST] !== undefined,
  }));

const schema = z.union([
  z.object({ manifests: z.array(member).max(MAX_DESCRIPTORS) }),
  z.object({
    config: descriptor,
    layers: z
      .array(descriptor)
      .max(MAX_DESCRIPTORS)
      .nullish()
      .transform((layers) => layers ?? []),
  }),
]);

export type Manifest = z.output<typeof schema>;

export const readManifestTask = defineTask("reading the manifest", ({ bytes }: RawManifest): Manifest => {
  const manifest = schema.safeParse(jsonOf({ bytes })).data;
  if (manifest) return manifest;
  throw new TerminalError(
    `the manifest is not an OCI or Docker image or index of at most ${MAX_DESCRIPTORS} parts`,
  );
});

interface Changes {
  readonly bytes: Buffer;
  readonly annotations: Annotations;
  /** An index's members that have changed, by their old digests. */
  readonly members: ReadonlyMap<string, Blob>;
}

interface Editable {
  annotations?: Annotations;
  manifests?: (Blob & { annotations?: Annotations })[];
}

/** The new JSON. Undefined if nothing changes, so that the digest stays. */
export const changeManifestTask = defineTask(
  "annotating the manifest",
  ({ bytes, annotations, members }: Changes): string | undefined => {
    const before = jsonOf({ bytes }) as Editable;
    const after = { ...before };
    if (Object.keys(annotations).length > 0) after.annotations = { ...before.annotations, ...annotations };
    if (before.manifests)
      after.manifests = before.manifests.map((entry) => {
        const changed = members.get(entry.digest);
        const described = members.get(entry.annotations?.[DESCRIBED_DIGEST] ?? "");
        return {
          ...entry,
          // `data` and `urls` would still give the old bytes.
          ...(changed && { ...changed, data: undefined, urls: undefined }),
          ...(described && { annotations: { ...entry.annotations, [DESCRIBED_DIGEST]: described.digest } }),
        };
      });
    // Keys keep their order, so the same manifest gives the same text.
    const text = JSON.stringify(after);
    return text === JSON.stringify(before) ? undefined : text;
  },
);

export const MANIFEST_TASKS: readonly Task[] = [readManifestTask, changeManifestTask];
