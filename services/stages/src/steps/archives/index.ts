import type { Steps } from "../step.ts";
import { tar } from "./tar.ts";
import { untar } from "./untar.ts";

export const ARCHIVE_STEPS: Steps = { tar, untar };
