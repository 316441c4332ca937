// What Slipway uses of a registry's JSON. The results are small, however large the reply.
import { defineTask } from "@slipway/workers/task";
import { z } from "zod";
import { jsonOf } from "./json.ts";

export const DATE_KEYS = ["org.opencontainers.image.created", "org.label-schema.build-date"];

/** Annotations are copied into the Warehouse, the Freight, and every Stage and Promotion that has it. */
const MAX_ANNOTATION_CHARACTERS = 16_384;
const MAX_INDEX_MEMBERS = 1000;
export const MAX_TAGS = 200_000;

export const digest = z.string().regex(/^(?:sha256:[\da-f]{64}|sha512:[\da-f]{128})$/);

const strings = z.record(z.string(), z.string()).catch({});
const optionalText = z.string().max(1000).optional().catch(undefined);
const platform = z.object({ os: optionalText, architecture: optionalText, variant: optionalText });
const tokenText = z.string().regex(/^[!-~]*$/);

const IMAGE_CONFIG = /^application\/vnd\.(?:oci\.image\.config\.v1|docker\.container\.image\.v1)\+json$/;
const IMAGE_LAYER = /^application\/vnd\.(?:oci\.image\.layer|docker\.image\.rootfs)\./;
const MANIFEST = /^application\/vnd\.(?:oci\.image\.(?:manifest|index)|docker\.distribution\.manifest)\./;

/** Some tools give an image its config's type as `artifactType`. */
const isImageType = (type: string | undefined): boolean => !type || IMAGE_CONFIG.test(type);

const member = z.object({
  digest,
  mediaType: optionalText,
  artifactType: optionalText,
  platform: platform.optional(),
});

const manifest = z
  .object({
    schemaVersion: z.number().optional().catch(undefined),
    annotations: strings.transform(thoseThatFit),
    artifactType: optionalText,
    subject: z.unknown().optional(),
    config: z.object({ mediaType: z.string(), digest }).optional(),
    layers: z.array(z.object({ mediaType: z.string() })).catch([]),
    manifests: z.array(member).optional(),
  })
  .transform(({ artifactType, subject, layers, manifests, ...kept }) => ({
    ...kept,
    /** A signature, an attestation, a chart or the like. Cosign's have an image's config, so the layers decide too. */
    isArtifact:
      Boolean(subject) ||
      !isImageType(artifactType) ||
      !isImageType(kept.config?.mediaType) ||
      (layers.length > 0 && !layers.some(({ mediaType }) => IMAGE_LAYER.test(mediaType))),
    /** Those members of an index that may be images. A build cache lists its layers here. */
    manifests: manifests
      ?.filter(
        ({ mediaType, artifactType: type }) => (!mediaType || MANIFEST.test(mediaType)) && isImageType(type),
      )
      .slice(0, MAX_INDEX_MEMBERS)
      .map((each) => ({ digest: each.digest, platform: each.platform })),
  }));

const labels = strings.transform((all) =>
  Object.fromEntries(Object.entries(all).filter(([key]) => DATE_KEYS.includes(key))),
);

const SCHEMAS = {
  tags: z
    .object({ tags: z.array(z.string()).nullable() })
    .transform(({ tags }) =>
      (tags ?? []).filter((tag) => /^\w[\w.-]{0,127}$/.test(tag)).slice(0, MAX_TAGS + 1),
    ),
  grant: z.object({ token: tokenText.optional(), access_token: tokenText.optional() }),
  manifests: manifest,
  blobs: platform.extend({
    created: optionalText,
    config: z.object({ Labels: labels }).catch({ Labels: {} }),
  }),
};

export type Documents = { readonly [Kind in keyof typeof SCHEMAS]: z.output<(typeof SCHEMAS)[Kind]> };

export type Platform = z.output<typeof platform>;

/** Undefined if the reply is not a document of this kind. */
export const READ_DOCUMENT = defineTask(
  "reading the registry's reply",
  ({ kind, bytes }: { kind: keyof Documents; bytes: Buffer }): unknown =>
    SCHEMAS[kind].safeParse(jsonOf({ bytes }) ?? {}).data,
);

function thoseThatFit(annotations: Record<string, string>): Record<string, string> {
  let room = MAX_ANNOTATION_CHARACTERS;
  return Object.fromEntries(
    Object.entries(annotations).filter(([key, value]) => {
      const fits = key.length + value.length <= room;
      if (fits) room -= key.length + value.length;
      return fits;
    }),
  );
}
