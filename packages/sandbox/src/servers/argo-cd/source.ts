import { posix } from "node:path";
import { messageOf } from "@slipway/async";
import type { Application } from "@slipway/resources";
import type { Manifest } from "@slipway/install";
import { parseAllDocuments } from "yaml";
import type { GitRepository } from "../git-repository.ts";
import type { Target } from "./status.ts";

/** The manifests directly in the source's directory, each in the destination's namespace unless it names its own. */
export async function readSource({ spec }: Application, repository: GitRepository): Promise<Target> {
  const { targetRevision = "HEAD", path = "." } = spec.source ?? {};
  const revision = await repository.head(targetRevision);
  if (revision === undefined) return { error: `unable to resolve '${targetRevision}' to a commit SHA` };

  const namespace = spec.destination?.namespace ?? "default";
  try {
    const manifests = Object.entries(await repository.files(revision))
      .filter(([file]) => /\.ya?ml$/.test(file) && posix.relative(path, posix.dirname(file)) === "")
      .flatMap(([file, text]) => manifestsIn(text, file))
      .map((manifest) => ({ ...manifest, metadata: { namespace, ...manifest.metadata } }));
    return { revision, manifests };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

function manifestsIn(text: string, file: string): Manifest[] {
  return parseAllDocuments(text).flatMap((document) => {
    const [error] = document.errors;
    if (error !== undefined) throw new Error(`${file}: ${error.message}`, { cause: error });
    return (document.toJS() as Manifest | null) ?? [];
  });
}
