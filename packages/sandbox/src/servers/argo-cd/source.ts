import { posix } from "node:path";
import { messageOf } from "@slipway/async";
import { type Application, sourcesOf } from "@slipway/resources";
import type { Manifest } from "@slipway/install";
import { manifestsIn } from "../../cluster/manifest-file.ts";
import type { GitRepository } from "../git-repository.ts";

export interface Rendered {
  /** One for each source. */
  readonly revisions: readonly string[];
  readonly manifests: readonly Manifest[];
  /** The PreSync Jobs, which are the only hooks that the stand-in knows. */
  readonly hooks: readonly Manifest[];
}

/** What an Application's sources hold. */
export type Target = Rendered | { readonly error: string };

/**
 * The manifests directly in each source's directory, in the destination's namespace unless they name their own.
 * `pinned` has revisions to read in place of the sources' own.
 */
export async function readSources(
  application: Application,
  repository: GitRepository,
  pinned: readonly string[] = [],
): Promise<Target> {
  const namespace = application.spec.destination?.namespace ?? "default";
  const revisions: string[] = [];
  const all: Manifest[] = [];
  try {
    for (const [index, { targetRevision = "HEAD", path, ref }] of sourcesOf(application).entries()) {
      const revision = await repository.head(pinned[index] ?? targetRevision);
      if (revision === undefined) throw new Error(`unable to resolve '${targetRevision}' to a commit SHA`);
      revisions.push(revision);
      if (ref && !path) continue;
      const manifests = Object.entries(await repository.files(revision))
        .filter(([file]) => /\.ya?ml$/.test(file) && posix.relative(path ?? ".", posix.dirname(file)) === "")
        .flatMap(([file, text]) => manifestsIn(text, file));
      all.push(...manifests.map((each) => ({ ...each, metadata: { namespace, ...each.metadata } })));
    }
  } catch (error) {
    return { error: messageOf(error) };
  }
  return { revisions, manifests: all.filter((each) => !isHook(each)), hooks: all.filter(isHook) };
}

function isHook({ kind, metadata }: Manifest): boolean {
  const { annotations } = metadata as { annotations?: Record<string, string> };
  return kind === "Job" && annotations?.["argocd.argoproj.io/hook"] === "PreSync";
}
