import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Progress, toStderr } from "../progress.ts";
import { cachedProgram, defaultCacheDir, store, withScratch } from "./cache.ts";
import { type Tool, type ToolName, TOOLS } from "./catalog.ts";
import { condaDownload } from "./conda-download.ts";
import { conda } from "./conda.ts";
import { debian } from "./debian.ts";
import { checkProgram, onPath } from "./programs.ts";
import { makersRelease } from "./release.ts";
import type { Source } from "./source.ts";

export class ToolUnavailableError extends Error {
  override readonly name = "ToolUnavailableError";
  readonly tool: ToolName;

  constructor(tool: Tool, errors: readonly string[]) {
    const ways = [
      ...(tool.conda ? [`conda-forge's package ${tool.conda.name}`] : []),
      ...(tool.debian ? [`Debian's package ${tool.debian}`] : []),
      tool.homepage,
    ];
    super(
      [
        `${tool.name} is missing, and could not be installed.`,
        ...errors.map((error) => `  ${error}`),
        `Put ${tool.name} ${tool.oldestVersion} or later on PATH. Get it from ${ways.join(", or ")}.`,
      ].join("\n"),
    );
    this.tool = tool.name;
  }
}

export interface Installer {
  readonly cacheDir: string;
  readonly sources: readonly Source[];
  readonly progress: Progress;
}

/** What is known of one tool so far: where it is, or why each attempt has failed. */
interface Search {
  readonly tool: Tool;
  readonly path?: string;
  readonly errors: readonly string[];
}

/** The path of each program, after installing those that are missing. Throws {@link ToolUnavailableError}. */
export async function ensureTools<Name extends ToolName>(
  names: readonly Name[],
  progress: Progress = toStderr,
): Promise<Record<Name, string>> {
  const sources = [conda, debian, makersRelease, condaDownload];
  const tools = names.map((name) => TOOLS[name]);
  const paths = await provide(tools, { cacheDir: defaultCacheDir(), sources, progress });
  return Object.fromEntries(paths) as Record<Name, string>;
}

export async function provide(tools: readonly Tool[], installer: Installer): Promise<Map<ToolName, string>> {
  const searches = await Promise.all(tools.map((tool) => lookLocally(tool, installer.cacheDir)));
  const paths = new Map(searches.flatMap(({ tool, path }) => (path ? [[tool.name, path] as const] : [])));
  const missing = searches.filter(({ path }) => path === undefined);
  if (missing.length === 0) return paths;

  installer.progress(
    `Installing ${missing.map(({ tool }) => tool.name).join(", ")} in ${installer.cacheDir}`,
  );
  await withScratch(installer.cacheDir, async (scratch) => {
    for (const search of missing) paths.set(search.tool.name, await install(search, installer, scratch));
  });
  return paths;
}

async function lookLocally(tool: Tool, cacheDir: string): Promise<Search> {
  const errors: string[] = [];
  for (const path of [...onPath(tool.name), cachedProgram(cacheDir, tool)].filter((file) =>
    existsSync(file),
  )) {
    try {
      await checkProgram(tool, path);
      return { tool, path, errors };
    } catch (error) {
      errors.push(`${path}: ${(error as Error).message}`);
    }
  }
  return { tool, errors };
}

async function install(search: Search, installer: Installer, scratch: string): Promise<string> {
  const { cacheDir, sources, progress } = installer;
  const { tool } = search;
  const errors = [...search.errors];
  for (const error of errors) progress(`  not using ${error}`);

  for (const [index, source] of sources.entries()) {
    const fetch = source.offer(tool);
    if (fetch === undefined) continue;

    progress(`  ${tool.name} from ${source.name}`);
    const dir = join(scratch, `source-${index}`);
    mkdirSync(dir, { recursive: true });
    try {
      const program = await fetch({ dir, cacheDir, progress: (line) => progress(`  ${line}`) });
      return await store(cacheDir, tool, program, scratch);
    } catch (error) {
      const { message } = error as Error;
      progress(`    failed: ${message}`);
      errors.push(`${source.name}: ${message}`);
    }
  }
  throw new ToolUnavailableError(tool, errors);
}
