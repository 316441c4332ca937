import { messageOf } from "@slipway/async";
import { ArtifactStore } from "../../clients/registries/artifacts.ts";
import { digest as digestSchema } from "../../clients/registries/documents.ts";
import { parseRepository } from "../../clients/registries/repository.ts";
import { InvalidConfigError } from "../../expressions/config.ts";
import type { StepContext } from "../step.ts";

export interface Reference {
  /** With `oci://`, a chart's credentials are used, and without it an image's. */
  readonly isChart: boolean;
  /** `HOST/PATH`, as it was written. */
  readonly name: string;
  /** The digest if there is one, or else the tag. */
  readonly version: string;
}

const REFERENCE = /^(oci:\/\/)?([^@]+?)(?::(\w[\w.+-]{0,127}))?(?:@([^@]+))?$/;
const MAX_LENGTH = 1024;

/** No message quotes `text`, which may hold a password by mistake. */
export function parseReference(field: string, text: string, { needsTag = false } = {}): Reference {
  const refuse = (why: string): Error => new InvalidConfigError(`invalid config: ${field}: ${why}`);
  const [, scheme, name = "", tag, digest] = (text.length <= MAX_LENGTH && REFERENCE.exec(text.trim())) || [];
  const isChart = scheme !== undefined;
  // Helm stores the `+` of a chart's version as `_`.
  const version = digest ?? (isChart ? tag?.replaceAll("+", "_") : tag);
  const isValid =
    digest === undefined ? !version?.includes("+") : !needsTag && digestSchema.safeParse(digest).success;
  if (version === undefined || !isValid)
    throw refuse(`must be REPOSITORY:TAG${needsTag ? "" : " or REPOSITORY@DIGEST"}`);
  try {
    parseRepository(name);
  } catch (error) {
    throw refuse(`its repository ${messageOf(error)}`);
  }
  return { isChart, name, version };
}

/** Each repository gets the credential that was found for it, and no other's. */
export async function openStore(
  { isChart, name }: Reference,
  actions: "pull" | "pull,push",
  insecureSkipTLSVerify: boolean,
  { findCredential, offload, secrets, signal }: StepContext,
): Promise<ArtifactStore> {
  const credential = await (isChart
    ? findCredential("helm", `oci://${name}`, signal)
    : findCredential("image", name, signal));
  return new ArtifactStore(name, { credential, insecureSkipTLSVerify, offload, secrets, signal }, actions);
}
