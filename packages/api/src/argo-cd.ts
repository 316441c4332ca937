// Keeps a request from making a change that Argo CD would put back.
import { ApiError, isPathSegment, type KubeClient, type MergePatch, UnreachableError } from "@slipway/kube";
import {
  Application,
  deploys,
  fieldManagersOf,
  ignoredIn,
  isArgoCdSync,
  type Kind,
  type KubeObject,
  ownsField,
  selfHeals,
  sourcesOf,
  trackedBy,
  TRACKING_ANNOTATION,
} from "@slipway/resources";
import { failedPrecondition } from "./errors.ts";

export interface SpecEdit {
  readonly kind: Kind;
  readonly object: KubeObject;
  readonly patch: MergePatch;
  /** What to do in git, as a command to the user. */
  readonly inGit: string;
  readonly force: boolean;
}

export type ArgoCdClient = Pick<KubeClient, "get" | "list">;

const LOOKUP_MS = 3000;
/** Git always has these. Their field manager does not show it, because Slipway writes them too. */
const REQUIRED_FIELDS = ["template", "clusters"];

/** Undefined also if Applications cannot be read, which must not stand in the way of an `undo`. */
export async function applicationOf(
  client: ArgoCdClient,
  kind: Kind,
  object: KubeObject,
): Promise<Application | undefined> {
  const ref = trackedBy(object);
  if (ref === undefined || (ref.namespace && !isPathSegment(ref.namespace))) return undefined;
  const options = { namespace: ref.namespace, fieldSelector: `metadata.name=${ref.name}` };
  try {
    const named = await client.list(Application, { ...options, timeoutMs: LOOKUP_MS });
    // Anybody can mark an object, and must not learn about another team's Application that way.
    const [application, another] = named.filter((each) => deploys(each, kind, object.metadata));
    // Whoever may create an Application can write its status too, so neither of two is believed.
    return another === undefined ? application : undefined;
  } catch (error) {
    if (error instanceof ApiError || error instanceof UnreachableError) return undefined;
    throw error;
  }
}

/** Throws if self-heal would put the edit back. Returns a caveat for the answer if a later sync may. */
export async function checkAgainstGit(client: ArgoCdClient, edit: SpecEdit): Promise<string | undefined> {
  const { kind, object, inGit, force } = edit;
  const fields = await fieldsInGit(client, edit);
  if (fields.length === 0) return undefined;

  const application = await applicationOf(client, kind, object);
  if (application === undefined) {
    // Argo CD may run in another cluster.
    return object.metadata.annotations?.[TRACKING_ANNOTATION] === undefined
      ? undefined
      : `Argo CD's Application "${trackedBy(object)?.name}" may put this back; to keep it, ${inGit}`;
  }

  const subject = `Argo CD's Application "${application.metadata.name}"`;
  const remedy = `${inGit}${placeOf(application)}`;
  const mayBeIgnored = ignoredIn(application, kind, object.metadata).some((ignored) =>
    fields.some((field) => mayCover(ignored, field)),
  );
  if (force || mayBeIgnored || !selfHeals(application))
    return `${subject} may put this back; to keep it, ${remedy}`;
  throw failedPrecondition(
    `${subject} has self-heal on, and would put this back within seconds, so nothing was changed. ` +
      `Instead, ${remedy}. --force changes it anyway`,
  );
}

/** A jq expression is not evaluated, so an ignore rule is judged by its words. A manager of Slipway's covers any field. */
function mayCover(ignored: string, field: string): boolean {
  const words: readonly string[] = ignored.match(/[a-z]+/gi) ?? [];
  const endsAt = (...names: string[]): boolean => names.includes(words.at(-1) ?? "");
  if (words[0] === "slipway" || endsAt("spec")) return true;
  return field === "template"
    ? words.includes("image") || endsAt("template", "containers")
    : words.includes(field);
}

/** Argo CD leaves alone a field that git does not set, such as `paused` in most manifests. */
async function fieldsInGit(client: ArgoCdClient, { kind, object, patch }: SpecEdit): Promise<string[]> {
  if (trackedBy(object) === undefined) return [];
  // A PodTemplate has no `spec`.
  const fields = "template" in patch ? ["template"] : Object.keys(patch["spec"] ?? {});
  if (fields.every((field) => REQUIRED_FIELDS.includes(field))) return fields;
  const stored = await client.get(kind, object.metadata);
  const managers = stored ? fieldManagersOf(stored).filter(({ manager }) => isArgoCdSync(manager)) : [];
  return fields.filter((field) => managers.some((manager) => ownsField(manager, ["spec", field])));
}

function placeOf(application: Application): string {
  const places = sourcesOf(application).map(({ repoURL, path, chart, targetRevision }) => {
    const withoutPassword = repoURL.replace(/\/\/[^/]*@/, "//");
    return [withoutPassword, path ?? chart, targetRevision].filter(Boolean).join(", ");
  });
  return places.length === 0 ? "" : ` (${places.join("; ")})`;
}
