import type { Repository } from "../../../clients/git/repository.ts";

/** A commit, or a tag with its commit. */
export interface Candidate {
  readonly id: string;
  readonly firstParent: string | undefined;
  /** The commit's, or an annotated tag's own. In milliseconds. */
  readonly date: number;
  readonly author: string;
  readonly committer: string;
  readonly subject: string;
  readonly tag?: { readonly name: string; readonly tagger: string; readonly annotation: string };
}

const COMMIT_FORMAT = ["%H", "%P", "%ct", "%an <%ae>", "%cn <%ce>", "%s"].join("%x00");
const TAG_FORMAT = ["refname:strip=2", "creatordate:unix", "taggername", "taggeremail", "contents:subject"]
  .map((field) => `%(${field})`)
  .join("%00");

/** `selection` is `git log`'s. */
export async function readCommits(
  repository: Repository,
  selection: readonly string[],
): Promise<Candidate[]> {
  const log = await repository.git(["log", `--format=${COMMIT_FORMAT}`, ...selection, "--"]);
  return rows(log).map(([id = "", parents, seconds, author = "", committer = "", subject = ""]) => ({
    id,
    firstParent: parents?.split(" ")[0] || undefined,
    date: Number(seconds) * 1000,
    author,
    committer,
    subject,
  }));
}

/** The fetched tags that lead to a commit, by name. */
export async function readTags(repository: Repository): Promise<Map<string, Candidate>> {
  const tags = rows(await repository.git(["for-each-ref", `--format=${TAG_FORMAT}`, "refs/tags"]));
  // A tag can name another tag, or a file.
  const input = tags.map(([name]) => `refs/tags/${name}^{commit}\n`).join("");
  const peeled = await repository.git(["cat-file", "--batch-check"], { input });
  const ids = peeled.split("\n").map((line) => /^(\w+) commit /.exec(line)?.[1]);
  const commits = new Map(
    (await readCommits(repository, ["--no-walk", "--tags"])).map((commit) => [commit.id, commit]),
  );

  return new Map(
    tags.flatMap(([name = "", seconds, taggerName, taggerEmail, subject = ""], index) => {
      const commit = commits.get(ids[index] ?? "");
      const tag = taggerEmail
        ? { name, tagger: `${taggerName} ${taggerEmail}`, annotation: subject }
        : { name, tagger: "", annotation: "" };
      return commit ? [[name, { ...commit, date: Number(seconds) * 1000, tag }]] : [];
    }),
  );
}

/** By commit, against its first parent. A rename is both of its paths. */
export async function changedPaths(
  repository: Repository,
  commits: readonly Candidate[],
): Promise<Map<string, string[]>> {
  const input = commits
    .map(({ id, firstParent }) => `${firstParent ? `${id} ${firstParent}` : id}\n`)
    .join("");
  const raw = await repository.git(["diff-tree", "--stdin", "-r", "-z", "--root", "--no-renames"], { input });

  const paths = new Map<string, string[]>();
  let current: string[] = [];
  // Each commit's id is followed by its changes, which are a description and a path.
  for (const [, path, id] of raw.matchAll(/:[^\0]*\0([^\0]*)\0|(\w+)\0/g)) {
    if (id !== undefined) paths.set(id, (current = []));
    else if (path !== undefined) current.push(path);
  }
  return paths;
}

function rows(text: string): string[][] {
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split("\0"));
}
