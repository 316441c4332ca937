import type { StringMap } from "@slipway/resources";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { digest, type RegistryClient } from "./client.ts";
import { MIB } from "./http.ts";

export interface ImageDetails {
  readonly annotations: StringMap;
  /** In epoch milliseconds. */
  readonly createdAt: number | undefined;
}

const IMAGE_CONFIG = /^application\/vnd\.(?:oci\.image\.config\.v1|docker\.container\.image\.v1)\+json$/;
const DATE_KEYS = ["org.opencontainers.image.created", "org.label-schema.build-date"];
const MAX_PLATFORMS = 100;

const strings = z.record(z.string(), z.string()).catch({});
const optionalText = z.string().optional().catch(undefined);
const platform = z.object({ os: optionalText, architecture: optionalText, variant: optionalText });

const manifest = z.object({
  annotations: strings,
  config: z.object({ mediaType: z.string(), digest }).optional(),
  manifests: z.array(z.object({ digest, platform: platform.optional() })).optional(),
});

const config = platform.extend({
  created: optionalText,
  config: z.object({ Labels: strings }).catch({ Labels: {} }),
});

/** Content is immutable for a digest, so entries never expire. */
const contents = new LRUCache<string, object>({
  maxSize: 32 * MIB,
  sizeCalculation: (content, key) => key.length + JSON.stringify(content).length,
});

/** Describes an image or an index. Undefined if it is gone, or lacks the platform, given as `os/arch[/variant]`. */
export async function describeImage(
  client: RegistryClient,
  imageDigest: string,
  wanted: string | undefined,
): Promise<ImageDetails | undefined> {
  const top = await read(client, "manifests", imageDigest, manifest);
  if (top?.manifests === undefined) return top && describeSingle(client, top, wanted);

  // Attestations are listed as images for the platform `unknown/unknown`.
  const members = top.manifests
    .filter((member) => member.platform?.os !== "unknown" && isFor(member.platform ?? {}, wanted))
    .slice(0, MAX_PLATFORMS);
  const described = await Promise.all(
    members.map(async (member) => {
      const single = await read(client, "manifests", member.digest, manifest);
      return single && describeSingle(client, single, undefined);
    }),
  );
  const images = described.filter((image) => image !== undefined);
  if (images.length === 0) return undefined;
  const dates = images.flatMap(({ createdAt }) => createdAt ?? []);
  return {
    annotations: { ...top.annotations, ...(wanted !== undefined && images[0]?.annotations) },
    createdAt: declaredDate([top.annotations]) ?? (dates.length > 0 ? Math.max(...dates) : undefined),
  };
}

async function describeSingle(
  client: RegistryClient,
  { annotations, config: pointer }: z.output<typeof manifest>,
  wanted: string | undefined,
): Promise<ImageDetails | undefined> {
  const isImage = pointer !== undefined && IMAGE_CONFIG.test(pointer.mediaType);
  const built = isImage ? await read(client, "blobs", pointer.digest, config) : undefined;
  if (!isFor(built ?? {}, wanted)) return undefined;
  return {
    annotations,
    createdAt: declaredDate([annotations, built?.config.Labels ?? {}]) ?? parseDate(built?.created),
  };
}

function isFor(
  { os, architecture, variant }: z.output<typeof platform>,
  wanted: string | undefined,
): boolean {
  return [undefined, `${os}/${architecture}`, `${os}/${architecture}/${variant}`].includes(wanted);
}

function declaredDate(sources: readonly StringMap[]): number | undefined {
  return DATE_KEYS.flatMap((key) => sources.flatMap((source) => parseDate(source[key]) ?? []))[0];
}

function parseDate(text: string | undefined): number | undefined {
  const date = z.iso.datetime({ offset: true }).safeParse(text).success ? Date.parse(text ?? "") : Number.NaN;
  return date >= 0 && new Date(date).getUTCFullYear() <= 9999 ? date : undefined;
}

async function read<T extends object>(
  client: RegistryClient,
  kind: "manifests" | "blobs",
  contentDigest: string,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  const key = `${client.repository.origin}/${client.repository.path}/${kind}/${contentDigest}`;
  const known = contents.get(key);
  if (known !== undefined) return known as T;

  const json = await client.content(kind, contentDigest);
  if (json === undefined) return undefined;
  const content = schema.safeParse(json).data;
  if (content === undefined) throw new Error(`${contentDigest} is not a valid manifest or image config`);
  contents.set(key, content);
  return content;
}
