import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Repository } from "../../../clients/git/repository.ts";
import type { GitSubscription } from "../subscriptions.ts";
import type { Candidate, Search } from "./search.ts";
import { MATCH_PATHS } from "./tasks.ts";

/** How many commits or tags are handled at a time. */
export const PAGE = 1000;

const COMMIT_FORMAT = ["%H", "%P", "%ct", "%an <%ae>", "%cn <%ce>", "%s"].join("%x00");
const TAG_FORMAT = ["objectname", "creatordate:unix", "taggername", "taggeremail", "contents:subject"]
  .map((field) => `%(${field})`)
  .join("%00");

export async function readCommits(repository: Repository, ids: readonly string[]): Promise<Candidate[]> {
  if (ids.length === 0) return [];
  const args = ["log", `--format=${COMMIT_FORMAT}`, "--no-walk=unsorted", "--stdin"];
  const log = await repository.git(args, { input: linesOf(ids) });
  return rows(log).map(([id = "", parents, seconds, author = "", committer = "", subject = ""]) => ({
    id,
    firstParent: parents?.split(" ")[0] || undefined,
    date: Number(seconds) * 1000,
    author,
    committer,
    subject,
  }));
}

/** Those of these fetched tags that lead to a commit, by the tag's own id, and without their names. */
export async function readTags(
  repository: Repository,
  ids: readonly string[],
): Promise<Map<string, Candidate>> {
  // `for-each-ref` describes only refs, and git would make a file for each.
  const refs = linesOf(ids.map((id) => `${id} refs/tags/tag-${id}`));
  await writeFile(join(repository.options.gitDir, "packed-refs"), refs);
  const tags = rows(await repository.git(["for-each-ref", `--format=${TAG_FORMAT}`, "refs/tags"]));
  // A tag can name another tag, or a file.
  const input = linesOf(tags.map(([id]) => `${id}^{commit}`));
  const peeled = await repository.git(["cat-file", "--batch-check"], { input });
  const commitIds = peeled.split("\n").map((line) => /^(\w+) commit /.exec(line)?.[1]);
  const read = await readCommits(
    repository,
    commitIds.filter((id) => id !== undefined),
  );
  const commits = new Map(read.map((commit) => [commit.id, commit]));

  return new Map(
    tags.flatMap(([id = "", seconds, taggerName, taggerEmail, subject = ""], index) => {
      const commit = commits.get(commitIds[index] ?? "");
      const tag = taggerEmail
        ? { name: "", tagger: `${taggerName} ${taggerEmail}`, annotation: subject }
        : { name: "", tagger: "", annotation: "" };
      return commit ? [[id, { ...commit, date: Number(seconds) * 1000, tag }]] : [];
    }),
  );
}

export function filtersPaths({ includePaths, excludePaths }: GitSubscription): boolean {
  return includePaths.length + excludePaths.length > 0;
}

/** Tells the commits that pass the path filters, each against its first parent. A rename is both of its paths. */
export async function pathTest(
  { repository, subscription, offload }: Search,
  commits: readonly Candidate[],
): Promise<(commit: Candidate) => boolean> {
  if (!filtersPaths(subscription)) return () => true;
  const input = linesOf([
    ...new Set(commits.map(({ id, firstParent }) => (firstParent ? `${id} ${firstParent}` : id))),
  ]);
  const changes = await repository.git(["diff-tree", "--stdin", "-r", "-z", "--root", "--no-renames"], {
    input,
  });
  const matching = await offload(MATCH_PATHS, { changes, subscription });
  return ({ id }) => matching.has(id);
}

export function* pagesOf<T>(items: readonly T[]): Generator<T[]> {
  for (let start = 0; start < items.length; start += PAGE) yield items.slice(start, start + PAGE);
}

function linesOf(texts: readonly string[]): string {
  return texts.map((text) => `${text}\n`).join("");
}

function rows(text: string): string[][] {
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split("\0"));
}
