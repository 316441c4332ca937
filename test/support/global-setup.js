// Starts the sandbox that tests share. A test that kills processes, or needs other CRDs, uses another.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import prepareScratch from "./scratch-setup.js";

/** The exit code with which `sandbox up` says that a program cannot be had. */
const UNAVAILABLE = 69;
const OWN_CRDS = fileURLToPath(new URL("crds", import.meta.url));

export default async function startSharedSandbox() {
  await prepareScratch();
  const { TEST_CLI: cli, TEST_SCRATCH: scratch } = process.env;

  const corpus = process.env.SLIPWAY_CORPUS;
  const folders = corpus ? [join(corpus, "routers"), join(corpus, "argo-cd")] : [OWN_CRDS];
  const crds = folders.flatMap((folder) => ["--crds", folder]);

  console.error();
  const { status } = spawnSync(
    process.execPath,
    [cli, "sandbox", "up", "--dir", join(scratch, "shared"), ...crds],
    {
      stdio: ["ignore", "ignore", "inherit"],
    },
  );
  if (status === 0) return;
  if (status !== UNAVAILABLE || process.env.CI)
    throw new Error("The sandbox did not start; the cause is above.");
  process.env.TEST_SKIP_REASON = "a program that the sandbox needs could not be installed";
  console.error(`Skipping the sandbox tests: ${process.env.TEST_SKIP_REASON}.`);
}
