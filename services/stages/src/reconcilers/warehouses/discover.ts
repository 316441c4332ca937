import { join } from "node:path";
import { messageOf } from "@slipway/async";
import type { DiscoveredArtifacts } from "@slipway/resources";
import type { CredentialType, FindCredential } from "../../clients/credentials/credential.ts";
import type { Access } from "../../clients/registries/access.ts";
import type { StagesSettings } from "../../settings.ts";
import { discoverCharts } from "./charts.ts";
import { discoverCommits } from "./git/index.ts";
import { discoverImages } from "./images.ts";
import type { ParsedSpec } from "./spec.ts";

export interface DiscoveryContext {
  readonly project: string;
  readonly findCredential: FindCredential;
  /** What this same spec found last time. */
  readonly before: DiscoveredArtifacts | undefined;
  readonly settings: Pick<StagesSettings, "workDir" | "maxRepositoryMib">;
  readonly signal: AbortSignal;
}

interface Source {
  readonly repoURL: string;
  readonly insecureSkipTLSVerify: boolean;
}

/** Asks every repository at once. The first that fails is named in the error. */
export async function discover(parsed: ParsedSpec, context: DiscoveryContext): Promise<DiscoveredArtifacts> {
  const { project, findCredential, before, settings, signal } = context;

  async function accessTo(type: CredentialType, { repoURL, insecureSkipTLSVerify }: Source): Promise<Access> {
    return { credential: await findCredential(type, repoURL, signal), insecureSkipTLSVerify, signal };
  }

  const [git, images, charts] = await Promise.all([
    fromEach(parsed.git, (source) =>
      discoverCommits(source, {
        findCredential,
        before: before?.git?.find(({ repoURL }) => repoURL === source.repoURL),
        scratchDir: join(settings.workDir, "warehouses"),
        settings,
        signal,
      }),
    ),
    fromEach(parsed.images, async (source) =>
      discoverImages(source, project, await accessTo("image", source)),
    ),
    fromEach(parsed.charts, async (source) => discoverCharts(source, await accessTo("helm", source))),
  ]);
  return {
    ...(git.length > 0 && { git }),
    ...(images.length > 0 && { images }),
    ...(charts.length > 0 && { charts }),
  };
}

function fromEach<S extends Source, T>(sources: readonly S[], ask: (source: S) => Promise<T>): Promise<T[]> {
  return Promise.all(
    sources.map((source) =>
      ask(source).catch((cause: unknown) => {
        throw new Error(`${source.repoURL}: ${messageOf(cause)}`, { cause });
      }),
    ),
  );
}
