// What the file steps run in a worker.
import { defineTask, type Task } from "@slipway/workers/task";
import { evaluateBare } from "../../expressions/bare.ts";
import { defineEvaluation } from "../../expressions/evaluation.ts";
import { withVariables } from "../../expressions/variables.ts";
import { goQuoted } from "../../model/go-quoted.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { PARSING, readText, walk, withFileName } from "../workspace/files.ts";
import { Workspace } from "../workspace/workspace.ts";
import { updateJson } from "./formats/json-update.ts";
import { readJson } from "./formats/json.ts";
import type { Update } from "./formats/key.ts";
import { readToml } from "./formats/toml.ts";
import { updateToml } from "./formats/toml-update.ts";
import { mergeLayers, readLayer } from "./formats/yaml-merge.ts";
import { updateValues } from "./formats/yaml-value.ts";
import { readYaml } from "./formats/yaml.ts";
import { globMatcher, ignoreMatcher } from "./globs.ts";

interface Updates {
  readonly text: string;
  readonly updates: readonly Update[];
}

const READERS = { yaml: readYaml, json: readJson, toml: readToml };

export type Format = keyof typeof READERS;

interface Query {
  readonly format: Format;
  readonly path: string;
  readonly text: string;
  readonly outputs: readonly { readonly name: string; readonly fromExpression: string }[];
}

const MATCHING = { timeoutSeconds: 60 };

/** Each gives the new text, and a line for the commit message about each update. */
export const updateYamlTask = defineTask(
  "updating the YAML file",
  ({ text, updates }: Updates) => updateValues(text, updates),
  PARSING,
);

export const updateJsonTask = defineTask(
  "updating the JSON file",
  ({ text, updates }: Updates) => ({
    text: updateJson(text, updates),
    details: updates.map(
      ({ key, value }) => `${key}: ${typeof value === "string" ? goQuoted(value) : JSON.stringify(value)}`,
    ),
  }),
  PARSING,
);

export const updateTomlTask = defineTask(
  "updating the TOML file",
  ({ text, updates }: Updates) => updateToml(text, updates),
  PARSING,
);

export const parseTask = defineEvaluation(
  "parsing the file",
  ({ format, path, text, outputs }: Query, environment) => {
    const document = withFileName(path, () => READERS[format](text));
    if (typeof document !== "object" || document === null)
      throw new TerminalError(`${path}: it is neither a mapping nor a list`);
    const names = Array.isArray(document) ? { $env: document } : { ...document };
    const withDocument = withFileName(path, () =>
      withVariables({ ...environment, unknownNamesAreNil: true }, names),
    );
    const values = outputs.map(({ name, fromExpression }): [string, unknown] => [
      name,
      withFileName(`${path}, output ${name}`, () => evaluateBare(fromExpression, {}, withDocument)),
    ]);
    return Object.fromEntries(values);
  },
  PARSING,
);

export const mergeTask = defineTask(
  "merging the YAML files",
  async ({ workspace, paths }: { readonly workspace: string; readonly paths: readonly string[] }) => {
    const layers = [];
    for (const path of paths) {
      const { text } = await readText(new Workspace(workspace), path);
      const layer = withFileName(path, () => readLayer(text));
      if (layer) layers.push(layer);
    }
    return mergeLayers(layers);
  },
  PARSING,
);

/** The paths under a resolved directory that the glob matches. */
export const globTask = defineTask(
  "matching the glob",
  async (input: { readonly dir: string; readonly glob: string; readonly onlyDirectories: boolean }) => {
    const matches = globMatcher(input.glob);
    return (await walk(input.dir))
      .filter(({ path, type }) => matches(path) && (type.isDirectory() || !input.onlyDirectories))
      .map(({ path }) => path);
  },
  MATCHING,
);

/** The paths under a resolved directory that the rules of a .gitignore file leave out, without what is inside them. */
export const ignoreTask = defineTask(
  "matching the ignore rules",
  async ({ dir, rules }: { readonly dir: string; readonly rules: string }) => {
    const [isIgnored, ignored] = [ignoreMatcher(rules), new Set<string>()];
    await walk(dir, ({ path, type }) => isIgnored(path, type.isDirectory()) && Boolean(ignored.add(path)));
    return ignored;
  },
  MATCHING,
);

export const FILE_TASKS: readonly Task[] = [
  updateYamlTask,
  updateJsonTask,
  updateTomlTask,
  parseTask,
  mergeTask,
  globTask,
  ignoreTask,
];
