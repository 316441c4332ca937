import { join } from "node:path";
import { TerminalError } from "../../../model/terminal-error.ts";
import { withFileName, exists, statOf } from "../../workspace/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checkChart, checkChartName, checkValuesPath } from "../helm/chart.ts";
import type { Pull } from "../helm/pull.ts";
import {
  fieldsOf,
  follow,
  parseStrictly,
  readStrictly,
  stringAt,
  stringsAt,
  valuesAt,
} from "../references.ts";
import { BASES, FILES, GENERATORS, IN_PLUGIN_DIRECTORY, KNOWN, PLUGIN_FILES, PLUGINS } from "./fields.ts";
import { kustomizationIn } from "./file.ts";
import { isRemote, withoutSecrets } from "./remote-url.ts";

const READING = { needsQuotes: true };

/** What a build needs that is not in the workspace yet. */
export interface Missing {
  readonly chart: Pull | undefined;
  /** By the directory of the kustomization that lists them, and then by URL. */
  readonly remotes: ReadonlyMap<string, ReadonlyMap<string, Wanted>>;
}

/** A base may be a file, or a directory in a repository. */
export type Wanted = "base" | "file";

/**
 * Throws unless all that a build of `dir` would open is in the workspace. Kustomize's own restriction will not do: it
 * forbids the `../` files that people rely on, and allows a base anywhere. Returns what has yet to be fetched,
 * and must be asked again once it has been.
 */
export async function audit(workspace: Workspace, dir: string): Promise<Missing> {
  const auditor = new Auditor(workspace);
  await auditor.kustomization(dir);
  return { chart: auditor.missingChart, remotes: auditor.remotes };
}

class Auditor {
  missingChart: Pull | undefined;
  readonly remotes = new Map<string, Map<string, Wanted>>();
  readonly #workspace: Workspace;
  readonly #seen = new Set<string>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  async kustomization(dir: string): Promise<void> {
    if (!this.#isFirstVisit(dir)) return;
    const fields = await this.#read(dir, KNOWN, "is not supported");

    await this.#files(dir, this.#localEntries(dir, fields, FILES, "file"));
    await this.#files(
      dir,
      GENERATORS.flatMap((field) => sourcesOf(valuesAt(fields, field))),
    );
    await this.#files(dir, this.#localEntries(dir, fields, ["helmCharts.valuesFile"], "file"));
    for (const chart of valuesAt(fields, "helmCharts"))
      await this.#chart(dir, chart, valuesAt(fields, "helmGlobals"));
    for (const entry of this.#localEntries(dir, fields, PLUGINS, "base"))
      await this.#plugins(dir, dir, entry);
    for (const entry of this.#localEntries(dir, fields, BASES, "base")) {
      const path = await this.#follow(dir, entry);
      if (await this.#isDirectory(path)) await this.kustomization(path);
    }
  }

  /** `entry` is listed in `dir`, and the paths in it start from `owner`. */
  async #plugins(owner: string, dir: string, entry: string): Promise<void> {
    // Kustomize takes an entry for a path whenever it fails as a configuration, so both readings are checked.
    const path = await this.#follow(dir, entry);
    const inline = /[:\n]/.test(entry) ? withFileName(dir, () => parseStrictly(entry, READING)) : [];
    const configs: unknown[] = inline.filter((config) => typeof config === "object");

    if (await this.#isDirectory(path)) {
      const fields = await this.#read(
        path,
        IN_PLUGIN_DIRECTORY,
        "is not supported in a directory of plugins",
      );
      const inner = this.#isFirstVisit(owner, path) ? this.#localEntries(path, fields, BASES, "base") : [];
      for (const resource of inner) await this.#plugins(owner, path, resource);
    } else if (await exists(this.#workspace, path))
      configs.push(...(await readStrictly(this.#workspace, path, READING)));

    for (const config of configs.flat()) await this.#plugin(owner, config);
  }

  async #plugin(dir: string, config: unknown): Promise<void> {
    const kind = stringAt(config, "kind");
    if (stringAt(config, "apiVersion") !== "builtin" || kind.endsWith("List")) {
      throw new TerminalError(
        `${dir}: ${kind || "a plugin"} is not built into kustomize, and so is not supported`,
      );
    }
    await this.#files(dir, [
      ...PLUGIN_FILES.flatMap((field) => stringsAt(config, field)),
      ...sourcesOf(config),
    ]);
    if (kind !== "HelmChartInflationGenerator") return;
    await this.#files(dir, stringsAt(config, "valuesFile"));
    await this.#chart(dir, config, [config]);
  }

  async #chart(dir: string, chart: unknown, globals: unknown[]): Promise<void> {
    const field = (name: string): string => withFileName(dir, () => stringAt(chart, name));
    const [name, version, repository] = [field("name"), field("version"), field("repo")];
    checkChartName(name, version);
    // Helm would run the plugins that it found there.
    if (stringAt(globals, "configHome")) throw new TerminalError(`${dir}: configHome is not supported`);
    if (field("digest")) throw new TerminalError(`${dir}: a chart's digest is not supported`);
    if (field("releaseName").startsWith("-"))
      throw new TerminalError(`${dir}: releaseName starts with a dash`);
    // Where the chart is depends on these fields, so there must be just one way to read them.
    if (globals.length > 1 || [chart, ...globals].some((fields) => Object.hasOwn(Object(fields), "<<"))) {
      throw new TerminalError(`${dir}: a chart's fields must each be given once, with no merge key`);
    }

    const additional = stringsAt(chart, "additionalValuesFiles");
    for (const file of additional) checkValuesPath(join(dir, file));
    await this.#files(dir, additional);

    const home = stringAt(globals, "chartHome") || "charts";
    const path = await follow(
      this.#workspace,
      dir,
      join(home, version && repository && `${name}-${version}`, name),
    );
    if (!repository || (await exists(this.#workspace, path))) {
      await checkChart(this.#workspace, path);
      if (!(await this.#isDirectory(path))) throw new TerminalError(`the chart ${path} is not a directory`);
    } else this.missingChart ??= { repository, name, version, devel: field("devel") === "true", path };
  }

  async #read(dir: string, allowed: readonly string[], otherwise: string): Promise<unknown> {
    const file = await kustomizationIn(this.#workspace, dir);
    const fields = await readStrictly(this.#workspace, file, READING);
    const other = fieldsOf(fields).find(([name]) => !allowed.some((known) => known.toLowerCase() === name));
    if (other) throw new TerminalError(`${file}: the field ${other[0]} ${otherwise}`);
    return fields;
  }

  /** Notes the remote entries of these fields, and gives the others. */
  #localEntries(dir: string, fields: unknown, names: readonly string[], wanted: Wanted): string[] {
    const entries = names.flatMap((name) => stringsAt(fields, name));
    for (const url of entries.filter(isRemote))
      this.remotes.set(dir, (this.remotes.get(dir) ?? new Map<string, Wanted>()).set(url, wanted));
    return entries.filter((entry) => !isRemote(entry));
  }

  async #files(dir: string, references: readonly string[]): Promise<void> {
    for (const reference of references) await this.#follow(dir, reference);
  }

  #follow(dir: string, reference: string): Promise<string> {
    if (!isRemote(reference)) return follow(this.#workspace, dir, reference);
    throw new TerminalError(
      `${dir}: the remote reference ${withoutSecrets(reference)} is not supported in this field; fetch it with http-download`,
    );
  }

  async #isDirectory(path: string): Promise<boolean> {
    return (await statOf(join(this.#workspace.root, path)))?.isDirectory() ?? false;
  }

  #isFirstVisit(...dirs: string[]): boolean {
    const key = dirs.join("\0");
    return !this.#seen.has(key) && Boolean(this.#seen.add(key));
  }
}

function sourcesOf(generator: unknown): string[] {
  return [
    ...stringsAt(generator, "files").map((source) => source.replace(/^[^=]*=/, "")),
    ...stringsAt(generator, "envs"),
    ...stringsAt(generator, "env"),
  ];
}
