import { mkdir, readFile, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { run } from "@slipway/programs";

/** By path. `null` deletes a file. */
export type Files = Readonly<Record<string, string | null | { readonly linkTo: string }>>;

export interface CommitOptions {
  /** `main` by default. */
  readonly branch?: string;
  /** Where a new branch starts. Without it, a new branch has no history. */
  readonly from?: string;
  readonly message?: string;
  /** `Name <email>`. */
  readonly author?: string;
  readonly date?: Date;
}

export interface TagOptions {
  readonly ref?: string;
  /** Makes the tag an annotated one. */
  readonly message?: string;
  readonly date?: Date;
}

export interface LoggedCommit {
  readonly id: string;
  readonly author: string;
  readonly committer: string;
  readonly message: string;
}

export const UNCONFIGURED = { GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: devNull };
const [NAME, EMAIL] = ["Developer", "developer@example.com"];

/** The repository is thrown away, so git need not sync it to disk or start programs to tidy it. */
const CONFIG = `[core]
  bare = true
  fsync = none
[fastimport]
  unpackLimit = 0
[receive]
  autogc = false
`;

/** A bare repository, read and written on the server's side. */
export class GitRepository {
  readonly url: string;
  readonly dir: string;

  constructor(url: string, dir: string) {
    this.url = url;
    this.dir = dir;
  }

  /** Does what `git init --bare` does. Starting programs is most of what a test with git costs. */
  async init(branch: string): Promise<void> {
    for (const name of ["objects/pack", "refs/heads"]) await mkdir(join(this.dir, name), { recursive: true });
    await writeFile(join(this.dir, "HEAD"), `ref: refs/heads/${branch}\n`);
    await writeFile(join(this.dir, "config"), CONFIG);
  }

  /** Changes the given files and keeps the others. Resolves with the commit's id. */
  async commit(files: Files, options: CommitOptions = {}): Promise<string> {
    const { branch = "main", message = "Update", author = `${NAME} <${EMAIL}>`, date } = options;
    const parent = (await this.branchHead(branch)) ?? options.from;
    const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}`;
    const changes = Object.entries(files).map(([path, content]) => {
      const quoted = JSON.stringify(path);
      if (content === null) return `D ${quoted}`;
      return typeof content === "string"
        ? `M 100644 inline ${quoted}\n${data(content)}`
        : `M 120000 inline ${quoted}\n${data(content.linkTo)}`;
    });
    const script = [
      `commit refs/heads/${branch}\nmark :1\ncommitter ${author} ${timestamp(date)}`,
      data(`${message}\n`),
      ...(parent === undefined ? [] : [`from ${parent}^0`]),
      ...changes,
      "\nget-mark :1\n",
    ];
    return (await this.git(["fast-import", "--quiet"], { input: script.join("\n") })).trim();
  }

  /** Makes a tag, or moves it. */
  async tag(name: string, { ref = "main", message, date }: TagOptions = {}): Promise<void> {
    const annotation = message === undefined ? [] : ["--message", message];
    await this.git(["tag", "--force", ...annotation, "--", name, ref], { date });
  }

  /** Reads the branch's file. Nothing packs this repository's refs. */
  async branchHead(branch: string): Promise<string | undefined> {
    return (await readFile(join(this.dir, "refs/heads", branch), "utf8").catch(() => undefined))?.trim();
  }

  /** The commit that a branch or a tag names, if there is one. */
  async head(ref = "main"): Promise<string | undefined> {
    const head = await this.branchHead(ref);
    if (head !== undefined) return head;
    const answer = await this.git(["cat-file", "--batch-check"], { input: `${ref}^{commit}\n` });
    return /^(\w+) commit /.exec(answer)?.[1];
  }

  read(path: string, ref = "main"): Promise<string> {
    return this.git(["cat-file", "blob", `${ref}:${path}`]);
  }

  /** Every file's content, by path. */
  async files(ref = "main"): Promise<Record<string, string>> {
    const paths = (await this.git(["ls-tree", "-rz", "--name-only", ref])).split("\0").slice(0, -1);
    return Object.fromEntries(
      await Promise.all(paths.map(async (path) => [path, await this.read(path, ref)] as const)),
    );
  }

  /** Newest first. */
  async log(ref = "main"): Promise<LoggedCommit[]> {
    const text = await this.git(["log", "-z", "--format=%H%n%an <%ae>%n%cn <%ce>%n%B", ref, "--"]);
    return text
      .split("\0")
      .slice(0, -1)
      .map((entry) => {
        const [id = "", author = "", committer = "", ...message] = entry.split("\n");
        return { id, author, committer, message: message.join("\n").trimEnd() };
      });
  }

  async branches(): Promise<string[]> {
    const names = await this.git(["for-each-ref", "--format=%(refname:strip=2)", "refs/heads"]);
    return names.split("\n").slice(0, -1);
  }

  /** For whatever else is needed. */
  git(args: readonly string[], options: { input?: string; date?: Date | undefined } = {}): Promise<string> {
    const env = {
      ...UNCONFIGURED,
      GIT_DIR: this.dir,
      GIT_AUTHOR_NAME: NAME,
      GIT_AUTHOR_EMAIL: EMAIL,
      GIT_COMMITTER_NAME: NAME,
      GIT_COMMITTER_EMAIL: EMAIL,
      GIT_COMMITTER_DATE: timestamp(options.date),
    };
    return run("git", args, { env, input: options.input ?? "" });
  }
}

function timestamp(date = new Date()): string {
  return `${Math.floor(date.getTime() / 1000)} +0000`;
}
