import type { Person } from "../../clients/git/signing.ts";
import { withTrailer } from "../../clients/git/trailer.ts";
import type { NewCommit } from "../../clients/github/git-data.ts";
import type { UnpushedCommit } from "./unpushed-commits.ts";

/**
 * What to ask GitHub to create in place of a commit, or undefined if the commit can stay. `copies` maps each earlier
 * commit to its copy.
 */
export function planCopy(
  commit: UnpushedCommit,
  copies: ReadonlyMap<string, string>,
  signer: Person,
): NewCommit | undefined {
  const { message, tree, author, committer, isTrusted } = commit;
  const parents = commit.parents.map((id) => copies.get(id) ?? id);
  if (!isTrusted)
    return commit.parents.some((id) => copies.has(id))
      ? { message, tree, parents, author, committer }
      : undefined;

  const isSigners = author.name === signer.name && author.email === signer.email;
  const credit = `Co-authored-by: ${author.name} <${author.email}>`;
  return { message: isSigners ? message : withTrailer(message, credit), tree, parents };
}
