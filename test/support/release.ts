import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "@slipway/programs";

/** The release that wrote stored format 1. */
const COMMIT = "12ad31c";

/** Builds that release from this repository's history, once, and gives its bundle. */
export async function releasedBundle(): Promise<string> {
  const dir = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "slipway/releases", COMMIT);
  if (!existsSync(dir)) {
    mkdirSync(dirname(dir), { recursive: true });
    const work = mkdtempSync(`${dir}-`);
    try {
      const cwd = fileURLToPath(new URL("../..", import.meta.url));
      await run("git", ["archive", `--output=${work}/source.tar`, COMMIT], { cwd });
      await run("tar", ["-xf", "source.tar"], { cwd: work });
      await run("npm", ["ci", "--include=dev"], { cwd: work, env: { ...process.env, NODE_OPTIONS: "" } });
      rmSync(join(work, "node_modules"), { recursive: true });
      renameSync(work, dir);
    } finally {
      rmSync(work, { recursive: true, force: true });
    }
  }
  return join(dir, "dist/slipway.js");
}
