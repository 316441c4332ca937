import type { StringMap } from "@slipway/resources";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { RegistryClient } from "./client.ts";
import { DATE_KEYS, type Documents, type Platform } from "./documents.ts";
import { MIB } from "./http.ts";

export interface ImageDetails {
  readonly annotations: StringMap;
  /** In epoch milliseconds. */
  readonly createdAt: number | undefined;
}

const IMAGE_CONFIG = /^application\/vnd\.(?:oci\.image\.config\.v1|docker\.container\.image\.v1)\+json$/;
const MAX_PLATFORMS = 100;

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
  const top = await read(client, "manifests", imageDigest);
  if (top?.manifests === undefined) return top && describeSingle(client, top, wanted);

  // Attestations are listed as images for the platform `unknown/unknown`.
  const members = top.manifests
    .filter((member) => member.platform?.os !== "unknown" && isFor(member.platform ?? {}, wanted))
    .slice(0, MAX_PLATFORMS);
  const described = await Promise.all(
    members.map(async (member) => {
      const single = await read(client, "manifests", member.digest);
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
  { annotations, config: pointer }: Documents["manifests"],
  wanted: string | undefined,
): Promise<ImageDetails | undefined> {
  const isImage = pointer !== undefined && IMAGE_CONFIG.test(pointer.mediaType);
  const built = isImage ? await read(client, "blobs", pointer.digest) : undefined;
  if (!isFor(built ?? {}, wanted)) return undefined;
  return {
    annotations,
    createdAt: declaredDate([annotations, built?.config.Labels ?? {}]) ?? parseDate(built?.created),
  };
}

function isFor({ os, architecture, variant }: Platform, wanted: string | undefined): boolean {
  return [undefined, `${os}/${architecture}`, `${os}/${architecture}/${variant}`].includes(wanted);
}

function declaredDate(sources: readonly StringMap[]): number | undefined {
  return DATE_KEYS.flatMap((key) => sources.flatMap((source) => parseDate(source[key]) ?? []))[0];
}

function parseDate(text: string | undefined): number | undefined {
  const date = z.iso.datetime({ offset: true }).safeParse(text).success ? Date.parse(text ?? "") : Number.NaN;
  return date >= 0 && new Date(date).getUTCFullYear() <= 9999 ? date : undefined;
}

async function read<Kind extends "manifests" | "blobs">(
  client: RegistryClient,
  kind: Kind,
  digest: string,
): Promise<Documents[Kind] | undefined> {
  const key = `${client.repository.origin}/${client.repository.path}/${kind}/${digest}`;
  const known = contents.get(key);
  if (known !== undefined) return known as Documents[Kind];

  const content = await client.content(kind, digest);
  if (content !== undefined) contents.set(key, content);
  return content;
}
