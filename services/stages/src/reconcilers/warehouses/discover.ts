import { join } from "node:path";
import { messageOf } from "@slipway/async";
import { SecretMasker } from "@slipway/http";
import type { DiscoveredArtifacts } from "@slipway/resources";
import type { Offload } from "@slipway/workers/task";
import pLimit from "p-limit";
import type { CredentialType, FindCredential } from "../../clients/credentials/credential.ts";
import type { Access } from "../../clients/registries/access.ts";
import { limitMessage } from "../../model/offload-once.ts";
import type { StagesSettings } from "../../settings.ts";
import { discoverCharts } from "./charts.ts";
import { JUDGE_CRITERIA, type Verdict } from "./criteria.ts";
import { discoverCommits } from "./git/index.ts";
import { discoverImages } from "./images.ts";
import type { Named, ParsedSpec } from "./spec.ts";
import { storable } from "./storable.ts";

export interface DiscoveryContext {
  readonly project: string;
  /** Differs for each generation of each Warehouse. */
  readonly revision: string;
  readonly findCredential: FindCredential;
  /** What this same spec found last time. */
  readonly before: DiscoveredArtifacts | undefined;
  readonly settings: Pick<StagesSettings, "workDir" | "maxRepositoryMib">;
  readonly offload: Offload;
  readonly signal: AbortSignal;
}

export interface Finds {
  readonly artifacts: DiscoveredArtifacts;
  /** For each `NewestBuild` subscription that cannot tell its newest image. */
  readonly ties?: readonly Tie[];
  /** Absent without `freightCreationCriteria`. */
  readonly verdict?: Verdict;
}

export interface Tie {
  readonly repoURL: string;
  readonly tags: readonly string[];
}

interface Source {
  readonly repoURL: string;
  readonly insecureSkipTLSVerify: boolean;
}

const REPOSITORIES_AT_ONCE = 8;
const MAX_MESSAGE_LENGTH = 2000;
/** Masking a shorter password would also hide parts of ordinary words, and so give it away. */
const MIN_SECRET_LENGTH = 4;

export async function discover(spec: ParsedSpec, context: DiscoveryContext): Promise<Finds> {
  const { ties, ...found } = await findArtifacts(spec, context);
  const artifacts = storable(found);
  if (spec.criteria === undefined) return { artifacts, ties };
  const verdict = await context
    .offload(JUDGE_CRITERIA, { expression: spec.criteria, artifacts, now: Date.now() })
    .catch((error: unknown) => ({ error: limitMessage(error) }));
  return { artifacts, ties, verdict };
}

/** The first repository that fails is named in the error. */
async function findArtifacts(
  spec: ParsedSpec,
  context: DiscoveryContext,
): Promise<DiscoveredArtifacts & { readonly ties: readonly Tie[] }> {
  const { project, revision, before, settings, offload, signal } = context;
  const secrets = new SecretMasker(undefined, { minLength: MIN_SECRET_LENGTH });
  const scratchDir = join(settings.workDir, "warehouses");
  const limit = pLimit(REPOSITORIES_AT_ONCE);

  const findCredential: FindCredential = async (...query) => {
    const found = await context.findCredential(...query);
    if (found.kind === "ssh") secrets.add(found.privateKey);
    if (found.kind === "password") secrets.add([found.password, `${found.username}:${found.password}`]);
    return found;
  };

  async function accessTo(type: CredentialType, { repoURL, insecureSkipTLSVerify }: Source): Promise<Access> {
    return {
      credential: await findCredential(type, repoURL, signal),
      insecureSkipTLSVerify,
      offload,
      secrets,
      signal,
    };
  }

  function fromEach<S extends Source, T>(
    sources: readonly S[],
    ask: (source: S) => Promise<T>,
  ): Promise<T[]> {
    return limit.map(sources, (source) =>
      ask(source).catch((cause: unknown) => {
        throw new Error(`${source.repoURL}: ${secrets.mask(messageOf(cause), MAX_MESSAGE_LENGTH)}`, {
          cause,
        });
      }),
    );
  }

  const [git, images, charts] = await Promise.all([
    fromEach(spec.git, (source) =>
      discoverCommits(source, {
        findCredential,
        before: before?.git?.find(({ repoURL }) => repoURL === source.repoURL),
        revision,
        scratchDir,
        settings,
        offload,
        signal,
      }),
    ),
    fromEach(spec.images, async (source) => discoverImages(source, project, await accessTo("image", source))),
    fromEach(spec.charts, async (source) =>
      discoverCharts(source, { ...(await accessTo("helm", source)), project, scratchDir }),
    ),
  ]).finally(() => limit.clearQueue());
  return {
    ...(git.length > 0 && { git: withNames(git, spec.git) }),
    ...(images.length > 0 && {
      images: withNames(
        images.map(({ found }) => found),
        spec.images,
      ),
    }),
    ...(charts.length > 0 && { charts: withNames(charts, spec.charts) }),
    ties: images.flatMap(({ found, tied }) =>
      tied.length > 0 ? [{ repoURL: found.repoURL, tags: tied }] : [],
    ),
  };
}

/** The finds are in the order of their subscriptions. */
function withNames<T>(finds: readonly T[], subscriptions: readonly Named[]): (T & Named)[] {
  return finds.map((find, index) => {
    const { subscriptionName } = subscriptions[index] ?? {};
    return { ...find, ...(subscriptionName !== undefined && { subscriptionName }) };
  });
}
