// Names that are made from other names. One that Kubernetes accepts is used as it is, so it stays what Argo Rollouts
// would choose. Any other is cleaned and cut, and gets a digest so that different inputs keep different names.
import { createHash } from "node:crypto";

const MAX_NAME_LENGTH = 253;
export const MAX_LABEL_LENGTH = 63;
const DNS_LABEL = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?$/;

/** The rule for most kinds: a DNS subdomain. */
export function isObjectName(name: string): boolean {
  return name.length <= MAX_NAME_LENGTH && name.split(".").every((part) => DNS_LABEL.test(part));
}

/** `stem` may be any text. `suffix` must be a valid end of a name, of at most 50 characters, and is always kept. */
export function objectName(stem: string, suffix = ""): string {
  return isObjectName(stem + suffix) ? stem + suffix : shortened(stem) + suffix;
}

/** What `objectName` puts in place of a stem that does not fit. */
export function shortened(stem: string): string {
  return dashed(`${dashed(stem).slice(0, 190)}-${digestOf(stem)}`);
}

export function mayBeShortened(stem: string): boolean {
  return /-[\da-f]{10}$/.test(stem);
}

export function replicaSetName(rollout: string, hash: string): string {
  return objectName(rollout, `-${hash}`);
}

/** A Service's name is one DNS label that starts with a letter. Its end is kept, because that says what it is for. */
export function serviceName(wanted: string): string {
  const lettered = (name: string): string => (/^[a-z]/.test(name) ? name : `x${name}`);
  if (wanted.length <= MAX_LABEL_LENGTH && DNS_LABEL.test(wanted) && lettered(wanted) === wanted)
    return wanted;
  const clean = lettered(dashed(wanted));
  return dashed(`${clean.slice(0, -15).slice(0, 36) || "x"}-${digestOf(wanted)}-${clean.slice(-15)}`);
}

/** Lower-case letters and digits, with one dash for each run of anything else between them. */
export function dashed(text: string): string {
  return (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-");
}

function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 10);
}
