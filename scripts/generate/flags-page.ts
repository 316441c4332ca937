import { isDeepStrictEqual } from "node:util";
import type { SettingDescription } from "../../packages/service/src/config.ts";
import { code, page, prose, sentence, table } from "./markdown.ts";
import { VARIABLES, type Variable } from "./variables.ts";

const INTRODUCTION = `This page lists the flags and environment variables of Slipway's five services, each of which runs as
\`slipway serve SERVICE\`. The Helm chart sets most of them from [its values](chart-values.md), so you need this page only
for a setting that has no chart value, or to run a service without the chart. [Operations](operations.md) explains what
the services do.

You can give each flag as an environment variable instead. If you give both, the flag wins. A flag whose default is
"off" takes no value, and its variable takes \`true\` or \`false\`. With the chart, set variables in the service's \`env\`:

\`\`\`yaml
stages:
  env:
    - { name: SLIPWAY_KEEP_COUNT, value: "50" }
\`\`\``;

/** Takes each service's settings. Throws if one has no description. */
export function flagsPage(services: Readonly<Record<string, readonly SettingDescription[]>>): string {
  const all = Object.values(services);
  const isCommon = (setting: SettingDescription): boolean =>
    all.every((settings) => settings.some((each) => isDeepStrictEqual(each, setting)));
  return page("Service flags", "the services' settings and scripts/generate/variables.ts", [
    INTRODUCTION,
    "## Every service",
    flagTable(all[0]?.filter(isCommon) ?? []),
    ...variableBlocks(VARIABLES.filter(({ readBy }) => readBy === undefined)),
    ...Object.entries(services).flatMap(([name, settings]) => [
      `## ${code(`slipway serve ${name}`)}`,
      `The ${code(name)} service takes these flags as well as those of [every service](#every-service).`,
      flagTable(settings.filter((setting) => !isCommon(setting))),
      ...variableBlocks(VARIABLES.filter(({ readBy }) => readBy?.some((each) => each === name))),
    ]),
  ]);
}

function flagTable(settings: readonly SettingDescription[]): string {
  const rows = settings.map((setting) => {
    const { flag, variable, description } = setting;
    if (description === "") throw new Error(`${flag} has no description`);
    return [code(flag), code(variable), defaultOf(setting), sentence(description)];
  });
  return table(["Flag", "Variable", "Default", "Description"], rows);
}

function defaultOf({ isRequired, isSwitch, defaultText }: SettingDescription): string {
  if (isRequired) return "required";
  if (isSwitch) return "off";
  return defaultText === undefined ? "unset" : code(defaultText);
}

function variableBlocks(variables: readonly Variable[]): string[] {
  if (variables.length === 0) return [];
  const rows = variables.map(({ names, description }) => [names.map(code).join(", "), prose(description)]);
  return [
    "These environment variables have no flag, and are unset by default:",
    table(["Variable", "Description"], rows),
  ];
}
