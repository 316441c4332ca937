import { existsSync } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { join, normalize, relative, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { errorAt, type KubeObject, warningAt } from "@slipway/resources";
import { Minimatch } from "minimatch";
import { z } from "zod";
import { readManifests } from "../manifests.ts";
import type { Entry, LocatedFinding } from "./check.ts";

export interface Contents {
  readonly entries: readonly Entry[];
  /** About files and documents that could not be read as objects. */
  readonly findings: readonly LocatedFinding[];
}

interface Source {
  readonly file: string;
  /** The file was named on the command line, and not found in a folder, which may hold unrelated YAML. */
  readonly isNamed: boolean;
}

const STDIN = "-";
const KUSTOMIZATIONS = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const kustomization = z.object({
  patches: z.array(z.object({ path: z.string().optional() })).optional(),
  patchesStrategicMerge: z.array(z.string()).optional(),
});

/** `namespace` is for the objects that name none. */
export async function readPaths(
  paths: readonly string[],
  namespace: string | undefined,
  exclude: readonly string[] = [],
): Promise<Contents> {
  const isExcluded = matcherOf(exclude);
  const sources = new Map<string, Source>();
  for (const path of paths)
    for await (const source of sourcesAt(path))
      if (!isExcluded(source.file, path)) sources.set(resolve(source.file), source);
  if (sources.size === 0)
    throw new Error(
      `there is no .yaml, .yml or .json file in ${paths.join(", ")}${exclude.length > 0 ? " that is not excluded" : ""}`,
    );

  const all: Contents[] = [];
  for (const source of sources.values()) {
    const bytes = await (source.file === STDIN ? buffer(process.stdin) : readFile(source.file)).catch(
      unreadable(source.file),
    );
    all.push(contentsOf(bytes, source, namespace));
  }
  const entries = all.flatMap((contents) => contents.entries);
  const findings = all.flatMap((contents) => contents.findings);
  // A renderer that fails in a pipe prints nothing, and that must not pass.
  if (entries.length === 0 && !findings.some(({ severity }) => severity === "fault"))
    return {
      entries,
      findings: [errorAt("", `there is no Kubernetes object in ${paths.map(titleOf).join(", ")}`)],
    };
  return { entries, findings };
}

/**
 * A pattern with no slash matches a name at any depth. One with a slash starts at the working directory, or at the
 * folder that was given. A folder takes all that is in it.
 */
function matcherOf(patterns: readonly string[]): (file: string, given: string) => boolean {
  const globs = patterns
    .map((pattern) => pattern.replace(/\/$/, ""))
    .map((pattern) => (pattern.includes("/") ? normalize(pattern) : `**/${pattern}`))
    .flatMap((glob) => [glob, `${glob}/**`])
    .map((glob) => new Minimatch(glob, { dot: true }));
  return (file, given) =>
    [normalize(file), relative(".", file), relative(given, file)].some((path) =>
      globs.some((glob) => glob.match(path)),
    );
}

function titleOf(path: string): string {
  return path === STDIN ? "<stdin>" : path;
}

export function contentsOf(bytes: Buffer, { file: path, isNamed }: Source, namespace?: string): Contents {
  const file = titleOf(path);
  const { manifests, parseErrors } = readManifests(bytes);
  const entries: Entry[] = [];
  const findings = parseErrors.map(({ line, message, isFatal }): LocatedFinding => ({
    file,
    line,
    severity: isFatal ? "fault" : "warning",
    field: "",
    message,
  }));
  if (isNamed && manifests.length + parseErrors.length === 0)
    findings.push({ file, line: 1, ...warningAt("", "this file has no object") });

  for (const { value, lineOf } of manifests) {
    const object = value as Partial<KubeObject>;
    const missing = (["apiVersion", "kind"] as const).filter((key) => typeof object[key] !== "string");
    if (missing.length === 0) {
      const metadata = { ...(namespace && { namespace }), ...object.metadata };
      entries.push({ object: { ...object, metadata } as KubeObject, source: { file, lineOf } });
    } else if (isNamed || object.metadata?.name !== undefined) {
      findings.push({
        file,
        line: lineOf([]),
        ...errorAt("", `this is no Kubernetes object: it has no ${missing.join(" or ")}`),
      });
    }
  }
  return { entries, findings };
}

async function* sourcesAt(path: string): AsyncGenerator<Source> {
  const isFolder = path !== STDIN && (await stat(path).catch(unreadable(path))).isDirectory();
  if (isFolder) yield* sourcesIn(path);
  else yield { file: path, isNamed: true };
}

/** A Helm chart's templates are not YAML until they are rendered, and a Kustomize patch is no whole object. */
async function* sourcesIn(folder: string, above: readonly string[] = []): AsyncGenerator<Source> {
  const skipped = ["node_modules", ...(existsSync(join(folder, "Chart.yaml")) ? ["templates"] : [])];
  const entries = await readdir(folder, { withFileTypes: true }).catch(unreadable(folder));
  const patches = [...above, ...(await patchesNamedIn(folder))];
  for (const entry of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const file = join(folder, entry.name);
    if (entry.name.startsWith(".") || skipped.includes(entry.name) || patches.includes(file)) continue;
    if (entry.isDirectory()) yield* sourcesIn(file, patches);
    else if (/\.(ya?ml|json)$/i.test(entry.name)) yield { file, isNamed: false };
  }
}

async function patchesNamedIn(folder: string): Promise<string[]> {
  const file = KUSTOMIZATIONS.map((name) => join(folder, name)).find(existsSync);
  if (file === undefined) return [];
  const [first] = readManifests(await readFile(file).catch(unreadable(file))).manifests;
  const { patches = [], patchesStrategicMerge = [] } = kustomization.safeParse(first?.value).data ?? {};
  return [...patches.flatMap(({ path }) => path ?? []), ...patchesStrategicMerge].map((path) =>
    join(folder, path),
  );
}

function unreadable(path: string): (cause: NodeJS.ErrnoException) => never {
  return (cause) => {
    throw new Error(`cannot read ${path} (${cause.code})`, { cause });
  };
}
