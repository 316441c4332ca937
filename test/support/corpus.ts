import { join } from "node:path";
import { describeWithSandbox } from "./sandbox.ts";

const corpus = process.env.SLIPWAY_CORPUS;

/** A path among other projects' CRDs and examples, which are read in place. */
export function inCorpus(...parts: string[]) {
  return join(corpus ?? "", ...parts);
}

/** `describe` for tests that need the corpus. With it, the shared sandbox has the routers' CRDs, and Argo CD's real ones. */
export function describeWithCorpus(name: string, body: () => void) {
  describeWithSandbox(name, body, corpus ? process.env.TEST_SKIP_REASON : "SLIPWAY_CORPUS is not set");
}
