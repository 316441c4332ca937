import { type Application, type ApplicationSource, keyOf, sourcesOf } from "@slipway/resources";
import { z } from "zod";
import { normalizeGitUrl } from "../../model/freight-identity.ts";

const text = z.string().min(1);

const kustomizeImage = z
  .strictObject({
    repoURL: text,
    tag: z.string().optional(),
    digest: z.string().optional(),
    newName: z.string().optional(),
  })
  .refine(({ tag, digest }) => !tag !== !digest, 'needs exactly one of "tag" and "digest"');

export const sourceUpdate = z
  .strictObject({
    repoURL: text,
    chart: z.string().optional(),
    desiredRevision: z.string().optional(),
    updateTargetRevision: z.boolean().optional(),
    kustomize: z.strictObject({ images: z.array(kustomizeImage).min(1) }).optional(),
    helm: z
      .strictObject({ images: z.array(z.strictObject({ key: text, value: z.string() })).min(1) })
      .optional(),
  })
  .refine(
    (update) => !update.updateTargetRevision || update.desiredRevision,
    '"updateTargetRevision" needs "desiredRevision"',
  );

export type SourceUpdate = z.output<typeof sourceUpdate>;

export interface Wanted {
  /** The sources, with their other fields kept. */
  readonly sources: readonly ApplicationSource[];
  /** One for each source. Empty means any. */
  readonly revisions: readonly string[];
}

/** Throws if an update matches no source. */
export function wantedOf(application: Application, updates: readonly SourceUpdate[]): Wanted {
  const before = sourcesOf(application);
  let sources = before;
  let revisions = before.map(() => "");
  for (const update of updates) {
    const inRepository = before.filter((source) => matches(update, source));
    const [first] = inRepository;
    if (first === undefined) {
      const what = update.chart ? `chart ${update.chart} of ${update.repoURL}` : update.repoURL;
      throw new Error(`Application ${keyOf(application.metadata)} has no source for ${what}`);
    }
    const tied = withPartners(first, inRepository, before);
    const indexes = tied.map((source) => before.indexOf(source));
    const rendered = before.indexOf(tied.find((source) => !lendsFilesOnly(source)) ?? first);
    const { desiredRevision = "", updateTargetRevision } = update;
    sources = sources.map((source, index) => ({
      ...source,
      ...(updateTargetRevision && indexes.includes(index) && { targetRevision: desiredRevision }),
      ...(index === rendered && imagesOf(source, update)),
    }));
    revisions = revisions.map((revision, index) => (indexes.includes(index) && desiredRevision) || revision);
  }
  return { sources, revisions };
}

/** Argo CD renders a source that reads files from a `ref` in its own repository only if both are at one commit. */
function withPartners(
  first: ApplicationSource,
  inRepository: readonly ApplicationSource[],
  all: readonly ApplicationSource[],
): ApplicationSource[] {
  const isSpare = (source: ApplicationSource): boolean =>
    lendsFilesOnly(source) && !all.some((other) => reads(other, source));
  const arePartners = (a: ApplicationSource, b: ApplicationSource): boolean =>
    reads(a, b) || reads(b, a) || (isSpare(b) && a.targetRevision === b.targetRevision);
  const tied = new Set([first]);
  // The loop also visits what it adds.
  for (const source of tied)
    for (const other of inRepository) if (arePartners(source, other)) tied.add(other);
  return [...tied];
}

function reads({ helm }: ApplicationSource, { ref }: ApplicationSource): boolean {
  const paths = [...(helm?.valueFiles ?? []), ...(helm?.fileParameters ?? []).map(({ path }) => path)];
  return paths.some((path) => ref && path?.split("/")[0] === `$${ref}`);
}

function lendsFilesOnly({ ref, path, chart }: ApplicationSource): boolean {
  return Boolean(ref && !path && !chart);
}

function matches({ repoURL, chart }: SourceUpdate, source: ApplicationSource): boolean {
  return chart || source.chart
    ? source.repoURL === repoURL && source.chart === chart
    : normalizeGitUrl(source.repoURL) === normalizeGitUrl(repoURL);
}

function imagesOf(source: ApplicationSource, { kustomize, helm }: SourceUpdate): Partial<ApplicationSource> {
  const images = kustomize?.images.map(
    ({ repoURL, newName, tag, digest }) =>
      `${repoURL}${newName ? `=${newName}` : ""}${digest ? `@${digest}` : `:${tag}`}`,
  );
  const parameters = helm && withValues(source.helm?.parameters ?? [], helm.images);
  return {
    ...(images && { kustomize: { ...source.kustomize, images } }),
    ...(parameters && { helm: { ...source.helm, parameters } }),
  };
}

type Parameters = NonNullable<NonNullable<ApplicationSource["helm"]>["parameters"]>;

/** A parameter that is there keeps its place, and its other fields. */
function withValues(parameters: Parameters, wanted: readonly { key: string; value: string }[]): Parameters {
  const values = new Map<string | undefined, string>(wanted.map(({ key, value }) => [key, value]));
  const names = new Set(parameters.map(({ name }) => name));
  const kept = parameters.map((each) => {
    const value = values.get(each.name);
    return value === undefined ? each : { ...each, value };
  });
  const added = [...values].flatMap(([name = "", value]) => (names.has(name) ? [] : { name, value }));
  return [...kept, ...added];
}
