import type { Promotion } from "@slipway/resources";
import type { Repository } from "../../clients/git/repository.ts";
import { promotionTrailer } from "../../clients/git/trailer.ts";

export interface OwnCommit {
  readonly id: string;
  /** More than one after a squash. */
  readonly trailers: readonly string[];
}

/** What this Promotion has committed among these revisions and their ancestors, newest first. */
export async function ownCommits(
  repository: Repository,
  promotion: Promotion,
  revisions: readonly string[],
): Promise<OwnCommit[]> {
  const prefix = promotionTrailer(promotion);
  const log = await repository.git([
    "log",
    "-z",
    "--format=%H%n%B",
    "--fixed-strings",
    `--grep=${prefix}`,
    ...revisions,
    "--",
  ]);
  return log
    .split("\0")
    .map((entry) => entry.split(/\r?\n/))
    .map(([id = "", ...lines]) => ({
      id,
      trailers: lines.map((line) => line.trim()).filter((line) => line.startsWith(prefix)),
    }))
    .filter(({ trailers }) => trailers.length > 0);
}
