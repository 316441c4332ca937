import type { Steps } from "../step.ts";
import { composeOutput } from "./compose-output.ts";
import { fail } from "./fail.ts";
import { http } from "./http.ts";
import { httpDownload } from "./http-download.ts";
import { setFreightAlias } from "./set-freight-alias.ts";
import { setMetadata } from "./set-metadata.ts";

export const CONTROL_STEPS: Steps = {
  "compose-output": composeOutput,
  fail,
  http,
  "http-download": httpDownload,
  "set-freight-alias": setFreightAlias,
  "set-metadata": setMetadata,
};
