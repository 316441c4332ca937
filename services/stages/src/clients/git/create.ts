import { mkdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type GitOptions, runGit } from "./run.ts";

/** By device. `git init` records what the file system can do, such as keeping a file's mode. */
const configs = new Map<number, string>();

/** Does what `git init --bare` does, which runs only once for each file system. Objects and refs that are there stay. */
export async function createGitDir(options: GitOptions): Promise<void> {
  const { gitDir } = options;
  await mkdir(gitDir, { recursive: true, mode: 0o700 });
  const { dev } = await stat(gitDir);
  const config = configs.get(dev);
  if (config === undefined) return initialize(options, dev);
  await Promise.all([
    mkdir(join(gitDir, "objects"), { recursive: true }),
    mkdir(join(gitDir, "refs"), { recursive: true }),
    writeFile(join(gitDir, "HEAD"), "ref: refs/heads/master\n"),
    writeFile(join(gitDir, "config"), config),
  ]);
}

async function initialize(options: GitOptions, device: number): Promise<void> {
  const file = join(options.gitDir, "config");
  // Git would keep the settings that it finds.
  await rm(file, { force: true });
  const env = { GIT_DEFAULT_REF_FORMAT: "files", GIT_DEFAULT_HASH: "sha1" };
  await runGit(["init", "--quiet", "--bare", "--template="], { ...options, env });
  configs.set(device, await readFile(file, "utf8"));
}
