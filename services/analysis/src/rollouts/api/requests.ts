// Validates the fields of API requests.
import { invalidArgument } from "@slipway/api/errors";
import { ServerError, Status } from "nice-grpc";

export interface RolloutRef {
  readonly namespace: string;
  readonly name: string;
}

/** The Rollout that a verb is for, and the revision and step that the caller expects it to be at. */
export interface Target {
  readonly ref: RolloutRef;
  readonly expectedRevision?: number | undefined;
  /** Zero-based. */
  readonly expectedStep?: number | undefined;
  /** Changes the spec even if Argo CD would put it back. */
  readonly force?: boolean | undefined;
}

export type VerbRequest = RolloutRef & Omit<Target, "ref">;

const LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";
const NAMESPACE = { pattern: new RegExp(`^${LABEL}$`), maxLength: 63 };
const NAME = { pattern: new RegExp(`^${LABEL}(?:\\.${LABEL})*$`), maxLength: 253 };

export function checkedRef({ namespace, name }: RolloutRef): RolloutRef {
  return { namespace: checkedNamespace(namespace), name: checked("name", name, NAME) };
}

export function checkedTarget(request: VerbRequest): Target {
  const { expectedRevision = 0, expectedStep, force } = request;
  if (expectedStep !== undefined && expectedStep < 0) throw invalidArgument("the step must not be negative");
  return {
    ref: checkedRef(request),
    expectedRevision: checkedRevision(expectedRevision) || undefined,
    expectedStep,
    force,
  };
}

export function checkedNamespace(namespace: string): string {
  return checked("namespace", namespace, NAMESPACE);
}

export function checkedRevision(revision: number): number {
  if (revision < 0) throw invalidArgument("the revision must not be negative");
  return revision;
}

/** In epoch milliseconds. Kubernetes can store only years of four digits. */
export function checkedTime(time: Date): number {
  const year = time.getUTCFullYear();
  if (!(year >= 1970 && year <= 9999))
    throw invalidArgument("the time must be between the years 1970 and 9999");
  return time.getTime();
}

export function checkedImages(images: Readonly<Record<string, string>>): Map<string, string> {
  const entries = Object.entries(images);
  if (entries.length === 0) throw invalidArgument("at least one image is required");
  for (const [container, image] of entries) {
    if (!/^\S+$/.test(image))
      throw invalidArgument(`${JSON.stringify(image)} is not an image for container "${container}"`);
  }
  return new Map(entries);
}

export function noSuchRollout({ namespace, name }: RolloutRef): ServerError {
  return new ServerError(Status.NOT_FOUND, `there is no Rollout "${name}" in namespace "${namespace}"`);
}

function checked(field: string, value: string, { pattern, maxLength }: typeof NAME): string {
  if (value === "") throw invalidArgument(`${field} is required`);
  if (value.length > maxLength) throw invalidArgument(`${field} is longer than ${maxLength} characters`);
  if (!pattern.test(value)) throw invalidArgument(`${JSON.stringify(value)} is not a valid ${field}`);
  return value;
}
