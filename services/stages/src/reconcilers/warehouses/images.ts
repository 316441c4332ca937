import { type DiscoveredImages, timestamp } from "@slipway/resources";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Access } from "../../clients/registries/access.ts";
import { RegistryClient } from "../../clients/registries/client.ts";
import { describeImage, type ImageDetails } from "../../clients/registries/images.ts";
import type { ImageSubscription } from "./subscriptions.ts";
import { SELECT_TAGS } from "./tags.ts";

interface TaggedImage extends ImageDetails {
  readonly tag: string;
  readonly digest: string;
}

const TAGS_AT_ONCE = 8;

/** For `cacheByTag`. Each Project has its own entries: what one trusts, another need not. */
const digestsByTag = new LRUCache<string, string>({ max: 100_000 });

export async function discoverImages(
  subscription: ImageSubscription,
  project: string,
  access: Access,
): Promise<DiscoveredImages> {
  const { repoURL, platform, constraint, discoveryLimit, imageSelectionStrategy: strategy } = subscription;
  const client = new RegistryClient(repoURL, access);
  const cacheByTag = subscription.cacheByTag && strategy !== "Digest";
  const limit = pLimit(TAGS_AT_ONCE);

  async function inspect(tag: string): Promise<TaggedImage[]> {
    const key = `${project} ${repoURL}:${tag}`;
    const digest = (cacheByTag ? digestsByTag.get(key) : undefined) ?? (await client.resolve(tag));
    if (digest === undefined) return [];
    if (cacheByTag) digestsByTag.set(key, digest);
    const details = await describeImage(client, digest, platform);
    return details === undefined ? [] : [{ tag, digest, ...details }];
  }

  const candidates =
    strategy === "Digest"
      ? [constraint ?? ""]
      : await access.offload(SELECT_TAGS, { tags: await client.tags(), subscription });
  const needed = strategy === "NewestBuild" ? Infinity : discoveryLimit;
  let images: TaggedImage[] = [];
  while (images.length < needed && candidates.length > 0) {
    const batch = candidates.splice(0, needed - images.length);
    images = images.concat((await limit.map(batch, inspect).finally(() => limit.clearQueue())).flat());
  }
  if (strategy === "NewestBuild") images.sort((a, b) => (b.createdAt ?? -1) - (a.createdAt ?? -1));

  return {
    repoURL,
    ...(platform !== undefined && { platform }),
    references: images.slice(0, discoveryLimit).map(({ tag, digest, annotations, createdAt }) => ({
      tag,
      digest,
      ...(Object.keys(annotations).length > 0 && { annotations }),
      ...(createdAt !== undefined && { createdAt: timestamp(createdAt) }),
    })),
  };
}
