import type { Steps } from "../step.ts";
import { ociDownload } from "./download.ts";
import { ociPush } from "./push.ts";

export const OCI_STEPS: Steps = { "oci-download": ociDownload, "oci-push": ociPush };
