import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { run } from "@slipway/programs";

/** Contents by path. */
export type Files = Readonly<Record<string, string | Buffer | { readonly linkTo: string }>>;

export interface OsOptions {
  readonly version: string;
  /** Added to the smallest tree that ostree deploys. Defaults for /etc go in `usr/etc`. */
  readonly files?: Files;
  /** Tells two commits of one tree apart. */
  readonly subject?: string;
}

export interface OsCommit {
  readonly repo: string;
  readonly commit: string;
}

const EXECUTABLE = /(^|\/)s?bin\/|\.so(\.|$)/;

/** Programs and shared libraries are made executable. */
export async function writeFiles(dir: string, files: Files): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    if (typeof content === "object" && "linkTo" in content) await symlink(content.linkTo, join(dir, path));
    else await writeFile(join(dir, path), content, { mode: EXECUTABLE.test(path) ? 0o755 : 0o644 });
  }
}

/** Commits an OS tree to an existing repository. Unless `files` brings a kernel, it has only a placeholder. */
export async function commitOs(
  ostree: string,
  repo: string,
  { version, files, subject }: OsOptions,
): Promise<OsCommit> {
  const tree = await mkdtemp(join(repo, "tmp/tree-"));
  try {
    await writeFiles(join(tree, "root"), {
      "usr/lib/modules/6.1.0/vmlinuz": `placeholder for the kernel of ${version}\n`,
      "usr/lib/modules/6.1.0/initramfs.img": `placeholder for the initramfs of ${version}\n`,
      "usr/lib/os-release": `ID=demo\nPRETTY_NAME="Demo OS ${version}"\nVERSION_ID=${version}\n`,
      "usr/etc/motd": `Demo OS ${version}\n`,
      ...files,
    });
    // Files that are the user's own and have no attributes can be checked out without root.
    const ownership = [
      `--owner-uid=${process.getuid?.()}`,
      `--owner-gid=${process.getgid?.()}`,
      "--no-xattrs",
    ];
    const commit = await run(ostree, [
      "commit",
      `--repo=${repo}`,
      "--orphan",
      `--subject=${subject ?? version}`,
      ...ownership,
      `--tree=dir=${join(tree, "root")}`,
    ]);
    return { repo, commit: commit.trim() };
  } finally {
    await rm(tree, { recursive: true, force: true });
  }
}
