import { type DiscoveredImages, timestamp } from "@slipway/resources";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Access } from "../../clients/registries/access.ts";
import { RegistryClient } from "../../clients/registries/client.ts";
import { type ImageDetails, ImageReader } from "../../clients/registries/images.ts";
import type { ImageSubscription } from "./subscriptions.ts";
import { SELECT_TAGS } from "./tags.ts";

export interface FoundImages {
  readonly found: DiscoveredImages;
  /** The tags of different builds that all claim to be the newest. */
  readonly tied: readonly string[];
}

interface TaggedImage extends Partial<ImageDetails> {
  readonly tag: string;
  readonly digest: string;
}

/** Gives nothing for a tag that is passed over. */
type Inspect = (tag: string) => Promise<TaggedImage[]>;

const TAGS_AT_ONCE = 8;

/** For `cacheByTag`. Each Project has its own entries: what one trusts, another need not. */
const digestsByTag = new LRUCache<string, string>({ max: 100_000 });

export async function discoverImages(
  subscription: ImageSubscription,
  project: string,
  access: Access,
): Promise<FoundImages> {
  const { repoURL, platform, constraint, discoveryLimit, imageSelectionStrategy: strategy } = subscription;
  const client = new RegistryClient(repoURL, access);
  const reader = new ImageReader(client, platform);
  const cacheByTag = subscription.cacheByTag && strategy !== "Digest";

  async function resolve(tag: string): Promise<string | undefined> {
    const key = `${project} ${repoURL}:${tag}`;
    const digest = (cacheByTag ? digestsByTag.get(key) : undefined) ?? (await client.resolve(tag));
    if (cacheByTag && digest !== undefined) digestsByTag.set(key, digest);
    return digest;
  }

  async function inFull(tag: string): Promise<TaggedImage[]> {
    const digest = await resolve(tag);
    const details = digest && (await reader.describe(digest));
    return details ? [{ tag, digest, ...details }] : [];
  }

  /** Costs no pull, unless the platform has to be checked. */
  async function briefly(tag: string): Promise<TaggedImage[]> {
    const digest = await resolve(tag);
    if (digest === undefined) return [];
    const known = reader.recall(digest);
    if (known) return known.details ? [{ tag, digest, ...known.details }] : [];
    return platform === undefined || (await reader.admits(digest)) ? [{ tag, digest }] : [];
  }

  const tags =
    strategy === "Digest"
      ? [constraint ?? ""]
      : await access.offload(SELECT_TAGS, { tags: await client.tags(), subscription });
  const images = await (strategy === "NewestBuild"
    ? byBuildTime(tags, inFull)
    : inOrder(tags, discoveryLimit, inFull, briefly));
  access.signal.throwIfAborted();

  const found = {
    repoURL,
    ...(platform !== undefined && { platform }),
    references: images.slice(0, discoveryLimit).map(({ tag, digest, annotations = {}, createdAt }) => ({
      tag,
      digest,
      ...(Object.keys(annotations).length > 0 && { annotations }),
      ...(createdAt !== undefined && { createdAt: timestamp(createdAt) }),
    })),
  };
  return { found, tied: strategy === "NewestBuild" ? tiedForNewest(images) : [] };
}

/** Any tag may be the newest, so each must be read. What was read before a failure is not pulled again. */
async function byBuildTime(tags: readonly string[], inFull: Inspect): Promise<TaggedImage[]> {
  const limit = pLimit(TAGS_AT_ONCE);
  const images = await limit.map(tags, inFull).finally(() => limit.clearQueue());
  return images.flat().sort((a, b) => (b.createdAt ?? -1) - (a.createdAt ?? -1));
}

/** Only the first image becomes Freight, so a failure on a later one just ends the list. */
async function inOrder(
  tags: readonly string[],
  limit: number,
  inFull: Inspect,
  briefly: Inspect,
): Promise<TaggedImage[]> {
  const images: TaggedImage[] = [];
  let next = 0;
  while (images.length === 0 && next < tags.length) images.push(...(await inFull(tags[next++] ?? "")));
  while (images.length < limit && next < tags.length) {
    const batch = tags.slice(next, next + Math.min(limit - images.length, TAGS_AT_ONCE));
    next += batch.length;
    for (const result of await Promise.allSettled(batch.map(briefly))) {
      if (result.status === "rejected") return images;
      images.push(...result.value);
    }
  }
  return images;
}

/** One tag for each build that has the latest time, if there are several. */
function tiedForNewest(images: readonly TaggedImage[]): string[] {
  const newest = images.filter(({ createdAt }) => createdAt === images[0]?.createdAt);
  const builds = new Map(newest.map(({ build, tag }) => [build, tag]));
  return builds.size > 1 ? [...builds.values()] : [];
}
