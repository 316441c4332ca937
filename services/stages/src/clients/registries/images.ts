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
  /** The same for each tag and each index of one build, whose digests can differ. */
  readonly build: string;
}

type Manifest = Documents["manifests"];

/** A mirror can lack some of an index's images, so the next ones are tried. */
const MAX_MEMBERS_TRIED = 16;

/** Content is immutable for a digest, so entries never expire. */
const contents = new LRUCache<string, object>({
  maxSize: 32 * MIB,
  sizeCalculation: (content, key) => key.length + JSON.stringify(content).length,
});

/** The images of one repository that are for a platform, given as `os/arch[/variant]`, or for any. */
export class ImageReader {
  readonly #client: RegistryClient;
  readonly #platform: string | undefined;

  constructor(client: RegistryClient, platform: string | undefined) {
    this.#client = client;
    this.#platform = platform;
  }

  /**
   * Undefined if it is gone, is no image, or lacks the platform. A registry counts each manifest as a pull, so one image
   * of an index speaks for the others.
   */
  async describe(digest: string): Promise<ImageDetails | undefined> {
    const top = await this.#read("manifests", digest);
    if (top === undefined) return undefined;
    const details = await (top.manifests
      ? this.#describeIndex(top)
      : this.#describeSingle(top, digest, this.#platform));
    contents.set(this.#keyOf(`details/${this.#platform}`, digest), { details });
    return details;
  }

  /** What `describe` has already answered. It asks the registry nothing. */
  recall(digest: string): { readonly details?: ImageDetails } | undefined {
    return contents.get(this.#keyOf(`details/${this.#platform}`, digest));
  }

  /** Whether it is an image for the platform, at the cost of one pull. */
  async admits(digest: string): Promise<boolean> {
    const top = await this.#read("manifests", digest);
    return top?.manifests ? this.#membersOf(top).length > 0 : (await this.describe(digest)) !== undefined;
  }

  async #describeIndex(index: Manifest): Promise<ImageDetails | undefined> {
    for (const { digest } of this.#membersOf(index).slice(0, MAX_MEMBERS_TRIED)) {
      const member = await this.#read("manifests", digest);
      const image = member && (await this.#describeSingle(member, digest, undefined));
      if (image === undefined) continue;
      return {
        annotations: { ...index.annotations, ...(this.#platform !== undefined && image.annotations) },
        createdAt: latest([image.createdAt, ...datesIn(index.annotations)]),
        build: image.build,
      };
    }
    return undefined;
  }

  #membersOf({ isArtifact, manifests = [] }: Manifest): { readonly digest: string }[] {
    if (isArtifact) return [];
    return manifests.filter(({ platform = {} }) => isFor(platform, this.#platform));
  }

  async #describeSingle(
    { isArtifact, annotations, config }: Manifest,
    digest: string,
    platform: string | undefined,
  ): Promise<ImageDetails | undefined> {
    if (isArtifact) return undefined;
    const built = config && (await this.#read("blobs", config.digest));
    if (!isFor(built ?? {}, platform)) return undefined;
    // A label or an annotation can be the base image's, and a reproducible build fixes the config's time. Either is
    // too early, and none is too late.
    const createdAt = latest([
      ...datesIn(annotations),
      ...datesIn(built?.config.Labels),
      parseDate(built?.created),
    ]);
    return { annotations, createdAt, build: config?.digest ?? digest };
  }

  async #read<Kind extends "manifests" | "blobs">(
    kind: Kind,
    digest: string,
  ): Promise<Documents[Kind] | undefined> {
    const key = this.#keyOf(kind, digest);
    const known = contents.get(key);
    if (known !== undefined) return known as Documents[Kind];

    const content = await this.#client.content(kind, digest);
    if (content !== undefined) contents.set(key, content);
    return content;
  }

  #keyOf(kind: string, digest: string): string {
    const { origin, path } = this.#client.repository;
    return `${origin}/${path} ${kind} ${digest}`;
  }
}

/** Attestations are stored as images for the platform `unknown/unknown`. */
function isFor({ os, architecture, variant }: Platform, wanted: string | undefined): boolean {
  return (
    os !== "unknown" &&
    [undefined, `${os}/${architecture}`, `${os}/${architecture}/${variant}`].includes(wanted)
  );
}

function datesIn(fields: StringMap = {}): (number | undefined)[] {
  return DATE_KEYS.map((key) => parseDate(fields[key]));
}

function latest(dates: readonly (number | undefined)[]): number | undefined {
  const known = dates.filter((date) => date !== undefined);
  return known.length > 0 ? Math.max(...known) : undefined;
}

function parseDate(text: string | undefined): number | undefined {
  const date = z.iso.datetime({ offset: true }).safeParse(text).success ? Date.parse(text ?? "") : Number.NaN;
  return date >= 0 && new Date(date).getUTCFullYear() <= 9999 ? date : undefined;
}
