import { ARCHIVE_STEPS } from "./archives/index.ts";
import { ARGOCD_STEPS } from "./argocd/index.ts";
import { CONTROL_STEPS } from "./control/index.ts";
import { FILE_STEPS } from "./files/index.ts";
import { GIT_STEPS } from "./git/index.ts";
import { OCI_STEPS } from "./oci/index.ts";
import { PULL_REQUEST_STEPS } from "./pull-requests/index.ts";
import { RENDER_STEPS } from "./render/index.ts";
import type { Step } from "./step.ts";

export const STEPS: ReadonlyMap<string, Step> = new Map(
  Object.entries({
    ...ARCHIVE_STEPS,
    ...ARGOCD_STEPS,
    ...CONTROL_STEPS,
    ...FILE_STEPS,
    ...GIT_STEPS,
    ...OCI_STEPS,
    ...PULL_REQUEST_STEPS,
    ...RENDER_STEPS,
  }),
);

/** These run programs or replace directories, and so leave files half written when they are stopped. */
export const PROGRAM_STEPS: ReadonlySet<string> = new Set(
  Object.keys({ ...ARCHIVE_STEPS, ...GIT_STEPS, ...RENDER_STEPS }),
);
