import { type Access, type Source, withScratchRepository } from "./repository.ts";
import { withoutTrailer } from "./trailer.ts";

export interface BranchComparison {
  readonly sourceHead: string;
  readonly targetHead: string;
  /** Whether merging the source could change a file of the target. */
  readonly differs: boolean;
  /** Of the source's head. */
  readonly message: string;
}

/** Compares two branches as the server has them now. Throws, naming it, if one is missing. */
export function compareBranches(
  {
    sourceBranch,
    targetBranch,
    ...source
  }: Source & { readonly sourceBranch: string; readonly targetBranch: string },
  access: Access & { readonly scratchDir: string },
): Promise<BranchComparison> {
  return withScratchRepository({ ...source, blobless: true }, access, async (repository) => {
    async function headOf(branch: string): Promise<string> {
      const head = await repository.fetchBranch(branch);
      if (head !== undefined) return head;
      throw new Error(`${repository.options.remote.address.url} has no branch ${JSON.stringify(branch)}`);
    }
    const [sourceHead, targetHead] = [await headOf(sourceBranch), await headOf(targetBranch)];

    const base = (await repository.ask(["merge-base", sourceHead, targetHead])) ?? targetHead;
    const trees = await repository.git([
      "rev-parse",
      ...[sourceHead, targetHead, base].map((id) => `${id}^{tree}`),
    ]);
    const [sourceTree = "", ...others] = trees.trim().split("\n");
    const message = await repository.git(["log", "--max-count=1", "--format=%B", sourceHead]);
    return {
      sourceHead,
      targetHead,
      differs: !others.includes(sourceTree),
      message: withoutTrailer(message),
    };
  });
}
