import type { Steps } from "../step.ts";
import { composeOutput } from "./compose-output.ts";
import { fail } from "./fail.ts";
import { http } from "./http.ts";
import { setMetadata } from "./set-metadata.ts";

export const CONTROL_STEPS: Steps = {
  "compose-output": composeOutput,
  fail,
  http,
  "set-metadata": setMetadata,
};
