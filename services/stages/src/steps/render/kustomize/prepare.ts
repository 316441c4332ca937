// Brings in all that a build needs, so that kustomize only reads local files that have been checked.
import { createHash } from "node:crypto";
import { link, mkdir, readlink, rm, symlink, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { messageOf } from "@slipway/async";
import { run } from "@slipway/programs";
import { connect } from "../../../clients/git/repository.ts";
import type { Remote } from "../../../clients/git/run.ts";
import { TerminalError } from "../../../model/terminal-error.ts";
import { contains, listCheckouts } from "../../git/checkout.ts";
import type { StepContext } from "../../step.ts";
import { readText, statOf, walk } from "../../workspace/files.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { pullChart } from "../helm/pull.ts";
import type { Scratch } from "../scratch.ts";
import { auditTask, replaceReferencesTask } from "../tasks.ts";
import type { Wanted } from "./audit.ts";
import { fetchFile, fetchRepository } from "./fetch.ts";
import { kustomizationIn } from "./file.ts";
import { kindOf, parseRemoteBase, withoutSecrets } from "./remote-url.ts";

const MAX_CHARTS = 100;
const MAX_REFERENCES = 200;
const MAX_DEPTH = 10;

/**
 * The Promotion's files, or a fetched repository. A repository is a workspace of its own inside the tree that names it,
 * so its references cannot leave it, and the audit of the outer tree still covers all that kustomize reads.
 */
interface Tree {
  readonly workspace: Workspace;
  readonly depth: number;
  /** The repository that holds a directory, which may lend its credential. */
  readonly remoteOf: (dir: string) => Promise<Remote | undefined>;
  /** By their directories. */
  readonly repositories: Map<string, Tree>;
}

/** Gives the directory to build. If there are remote references, it is in a private copy of the Promotion's files. */
export function prepare(path: string, scratch: Scratch, context: StepContext): Promise<string> {
  const { workspace } = context;
  async function remoteOf(dir: string): Promise<Remote | undefined> {
    const checkout = (await listCheckouts(workspace)).find(({ workTree }) =>
      contains(workTree, join(workspace.root, dir)),
    );
    return checkout && (await connect(checkout.source, context)).remote;
  }
  return new Preparation(scratch, context).complete(
    { workspace, depth: 0, remoteOf, repositories: new Map() },
    path,
  );
}

class Preparation {
  readonly #scratch: Scratch;
  readonly #context: StepContext;
  /** The URLs that have been replaced, each with its kustomization's directory. */
  readonly #replaced = new Set<string>();
  #charts = 0;
  #kibibytes = 0;

  constructor(scratch: Scratch, context: StepContext) {
    this.#scratch = scratch;
    this.#context = context;
  }

  async complete(given: Tree, path: string): Promise<string> {
    for (let tree = given; ;) {
      const { workspace } = tree;
      const dir = await workspace.resolve(path);
      const { chart, remotes } = await this.#context.offload(auditTask, {
        workspace: workspace.dir,
        path: workspace.display(dir),
      });
      if (remotes.size > 0) {
        if (workspace === this.#context.workspace) tree = { ...tree, workspace: await this.#privateCopy() };
        for (const [owner, urls] of remotes) await this.#replace(tree, owner, urls);
      } else if (chart) {
        if (++this.#charts > MAX_CHARTS)
          throw new TerminalError(`the build needs more than ${MAX_CHARTS} charts`);
        // Kustomize could pull charts itself, but without credentials, and it would render them unchecked.
        await pullChart(chart, this.#scratch, { ...this.#context, workspace });
      } else return dir;
    }
  }

  /** Made of hard links, so a file in it must be replaced, and never written to. */
  async #privateCopy(): Promise<Workspace> {
    const { workspace, signal } = this.#context;
    const copy = new Workspace(join(this.#scratch.dir, "copy"));
    await copy.create();
    for (const { path, type } of await walk(workspace.root)) {
      signal.throwIfAborted();
      const [from, to] = [join(workspace.root, path), join(copy.root, path)];
      if (type.isDirectory()) await mkdir(to);
      else await (type.isSymbolicLink() ? symlink(await readlink(from), to) : link(from, to));
    }
    return copy;
  }

  async #replace(tree: Tree, dir: string, urls: ReadonlyMap<string, Wanted>): Promise<void> {
    const { workspace } = tree;
    const file = await kustomizationIn(workspace, dir);
    const paths = new Map<string, string>();
    for (const [url, wanted] of urls) {
      const fetched = await this.#fetch(tree, dir, url, wanted).catch((cause: unknown) => {
        throw prefixed(`${file}: ${withoutSecrets(url)}`, cause);
      });
      paths.set(url, relative(join(workspace.root, dir), fetched));
    }
    const { text } = await readText(workspace, file);
    const replaced = await this.#context.offload(replaceReferencesTask, { text, paths });
    await rm(join(workspace.root, file));
    await writeFile(join(workspace.root, file), replaced);
  }

  async #fetch(tree: Tree, dir: string, url: string, wanted: Wanted): Promise<string> {
    const key = JSON.stringify([tree.workspace.root, dir, url]);
    if (this.#replaced.has(key))
      throw new TerminalError("write it out in its field, with no alias or merge key");
    if (this.#replaced.add(key).size > MAX_REFERENCES)
      throw new TerminalError(`the build has more than ${MAX_REFERENCES} remote references`);

    const kind = wanted === "file" ? wanted : kindOf(url);
    if (kind === "repository") return this.#base(tree, dir, url);
    const file = placeFor(tree, url);
    await rm(file, { recursive: true, force: true });
    try {
      await fetchFile(url, file, this.#context.signal);
    } catch (refusal) {
      if (kind === "file" || refusal instanceof TerminalError) throw refusal;
      await rm(file, { force: true });
      return this.#base(tree, dir, url).catch((cause: unknown) => {
        throw prefixed(`as a file, ${messageOf(refusal)}; as a repository`, cause);
      });
    }
    return this.#counted(file);
  }

  async #base(tree: Tree, dir: string, url: string): Promise<string> {
    if (tree.depth === MAX_DEPTH)
      throw new TerminalError(`remote bases are nested more than ${MAX_DEPTH} deep, or make a loop`);
    const base = parseRemoteBase(url);
    const place = placeFor(tree, JSON.stringify([base.address.url, base.ref, base.submodules]));
    let inner = tree.repositories.get(place);
    if (!inner) {
      const workspace = new Workspace(place);
      await rm(place, { recursive: true, force: true });
      await workspace.create();
      const remote = await fetchRepository(base, await tree.remoteOf(dir), { ...this.#context, workspace });
      await this.#counted(place);
      inner = { workspace, depth: tree.depth + 1, remoteOf: async () => remote, repositories: new Map() };
      tree.repositories.set(place, inner);
    }
    const target = await inner.workspace.resolve(base.path);
    if (!(await statOf(target))?.isDirectory())
      throw new TerminalError(`${base.ref} has no directory ${base.path}`);
    return this.complete(inner, base.path);
  }

  /** All that one build fetches shares the limit of one repository. */
  async #counted(path: string): Promise<string> {
    const { settings, signal } = this.#context;
    const { maxRepositoryMib } = settings;
    this.#kibibytes += Number.parseInt(await run("du", ["-sk", "--", path], { signal }));
    if (this.#kibibytes > maxRepositoryMib * 1024)
      throw new TerminalError(
        `the remote bases and files take more than ${maxRepositoryMib} MiB (--max-repository-mib)`,
      );
    return path;
  }
}

/** An error from a worker keeps its name, but not its class. */
function prefixed(prefix: string, cause: unknown): Error {
  const Failure = (cause as Error).name === "TerminalError" ? TerminalError : Error;
  return new Failure(`${prefix}: ${messageOf(cause)}`, { cause });
}

/** The same in every run, because `originAnnotations` puts paths into the output. */
function placeFor({ workspace }: Tree, key: string): string {
  return join(workspace.root, `remote-${createHash("sha256").update(key).digest("hex").slice(0, 32)}`);
}
