import {
  errorAt,
  type Finding,
  IBU_NAME,
  IBU_VERIFY_ANNOTATION,
  ImageBasedUpgrade,
  isOfKind,
  type KubeObject,
} from "@slipway/resources";
import { TerminalError } from "./host/host.ts";
import { templatesOf } from "./stages/verification.ts";

export function* validate(object: KubeObject): Generator<Finding> {
  if (!isOfKind<ImageBasedUpgrade>(object, ImageBasedUpgrade)) return;
  const { stage, seedImageRef: seed } = object.spec ?? {};
  if (object.metadata.name !== IBU_NAME) yield errorAt("metadata.name", `must be "${IBU_NAME}"`);
  if (stage === "Prep" && !(seed?.version && seed.image))
    yield errorAt("spec.seedImageRef", "needs a version and an image");
  try {
    templatesOf(object);
  } catch (error) {
    if (!(error instanceof TerminalError)) throw error;
    yield errorAt(`metadata.annotations[${IBU_VERIFY_ANNOTATION}]`, error.message);
  }
}
