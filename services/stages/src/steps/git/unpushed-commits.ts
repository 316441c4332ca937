import type { Repository } from "../../clients/git/repository.ts";
import { asCommitter, type Person } from "../../clients/git/signing.ts";
import type { Attribution } from "../../clients/github/git-data.ts";
import { TerminalError } from "../../model/terminal-error.ts";

export interface UnpushedCommit {
  readonly id: string;
  readonly tree: string;
  readonly parents: readonly string[];
  readonly author: Attribution;
  readonly committer: Attribution;
  readonly message: string;
  /** Whether the signer's own key signed it. */
  readonly isTrusted: boolean;
}

/** Each may cost a call that creates content, and GitHub allows 80 of those a minute. */
const MAX_COMMITS = 50;

const FORMAT = ["%H", "%T", "%P", "%G?", "%an", "%ae", "%aI", "%cn", "%ce", "%cI", "%B"].join("%n");

/** The commits up to `head` that are on none of the server's branches, parents first. */
export async function unpushedCommits(
  repository: Repository,
  head: string,
  signer: Person,
): Promise<UnpushedCommit[]> {
  const range = [`--max-count=${MAX_COMMITS + 1}`, head, "--not", "--remotes", "--"];
  const log = await asCommitter(signer, repository.options.signal, (call) =>
    repository.git(["log", "-z", "--topo-order", "--reverse", `--format=${FORMAT}`, ...range], call),
  );
  const commits = log.split("\0").slice(0, -1).map(parseCommit);
  if (commits.length > MAX_COMMITS)
    throw new TerminalError(`there are more than ${MAX_COMMITS} new commits for GitHub to sign`);
  return commits;
}

function parseCommit(entry: string): UnpushedCommit {
  const [id = "", tree = "", parents = "", signature, ...lines] = entry.split("\n");
  const attribution = ([name = "", email = "", date = ""]: string[]): Attribution => ({ name, email, date });
  return {
    id,
    tree,
    parents: parents === "" ? [] : parents.split(" "),
    author: attribution(lines.slice(0, 3)),
    committer: attribution(lines.slice(3, 6)),
    message: lines.slice(6).join("\n"),
    // Both mean a good signature, and the keyring holds only the signer's key.
    isTrusted: signature === "G" || signature === "U",
  };
}
