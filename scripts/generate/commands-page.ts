import type { programOf } from "@slipway/cli";
import { code, page, sentence, table } from "./markdown.ts";

type Command = ReturnType<typeof programOf>;
type Option = Command["options"][number];
type Argument = Command["registeredArguments"][number];

const INTRODUCTION = `This page lists the commands of the \`slipway\` CLI, with the arguments and options that \`slipway COMMAND --help\` shows.
[The CLI](cli.md) explains how the commands connect to a cluster, which permissions they need and what their exit codes
mean. The [glossary](glossary.md) explains terms such as Rollout, Stage and Freight.`;

const COMMON = `Each command takes these options unless its section says otherwise. You can write them before or after the name of the
command. The CLI also accepts [kubectl's other global flags](cli.md#connecting). Every command takes \`-h\` or \`--help\`,
and \`slipway --version\` prints the version number.`;

/** Throws if a command, an argument or an option has no description. */
export function commandsPage(program: Command): string {
  const common = optionsOf(program).filter(({ long }) => long !== "--version");
  const commands = descendantsOf(program);
  const index = commands
    .filter((command) => command.parent === program)
    .map((command) => [linkTo(command), descriptionOf(command)]);
  return page("CLI commands", "the commands' help", [
    INTRODUCTION,
    table(["Command", "Description"], index),
    "## Common options",
    COMMON,
    optionTable(program, common),
    ...commands.flatMap((command) => section(command, common)),
  ]);
}

function section(command: Command, common: readonly Option[]): string[] {
  const path = pathOf(command);
  const children = childrenOf(command);
  const options = optionsOf(command);
  const own = options.filter((option) => !common.some((each) => isSame(each, option)));
  const args = command.registeredArguments.map((each) => [code(each.name()), argumentHelp(command, each)]);
  const isOnlyGroup = children.length > 0 && own.length + args.length === 0;
  return [
    `${command.parent?.parent ? "###" : "##"} ${code(path)}`,
    descriptionOf(command),
    !isOnlyGroup && `\`\`\`text\n${path} ${command.usage()}\n\`\`\``,
    command.aliases().length > 0 && `Alias: ${command.aliases().map(code).join(", ")}.`,
    args.length > 0 && table(["Argument", "Description"], args),
    own.length > 0 && optionTable(command, own),
    !isOnlyGroup && commonOptionsNote(options, common),
    children.length > 0 && `Subcommands: ${children.map(linkTo).join(", ")}.`,
  ].filter((block) => block !== false);
}

function commonOptionsNote(options: readonly Option[], common: readonly Option[]): string | false {
  const taken = common.filter((each) => options.some((option) => isSame(each, option)));
  if (taken.length === common.length) return false;
  if (taken.length === 0) return "This command does not take the common options.";
  return `Of the common options, this command takes only ${taken.map(({ long = "" }) => code(long)).join(", ")}.`;
}

function optionTable(command: Command, options: readonly Option[]): string {
  const rows = options.map((option) => [
    code(option.flags),
    [
      described(option.description, `${pathOf(command)} ${option.flags}`),
      ...(option.mandatory ? ["Required."] : []),
      ...valueNotes(option),
    ].join(" "),
  ]);
  return table(["Option", "Description"], rows);
}

function argumentHelp(command: Command, argument: Argument): string {
  // A list of choices can stand in for a description.
  const needsNone = argument.argChoices !== undefined && argument.description === "";
  const help = needsNone ? [] : [described(argument.description, `${pathOf(command)} <${argument.name()}>`)];
  return [...help, ...valueNotes(argument)].join(" ");
}

function valueNotes({ argChoices, defaultValue }: Option | Argument): string[] {
  const hasDefault = typeof defaultValue === "string" || typeof defaultValue === "number";
  return [
    ...(argChoices ? [`One of ${argChoices.map(code).join(", ")}.`] : []),
    ...(hasDefault ? [`Default: ${code(String(defaultValue))}.`] : []),
  ];
}

function descriptionOf(command: Command): string {
  return described(command.description(), pathOf(command));
}

function described(help: string, subject: string): string {
  if (help === "") throw new Error(`"${subject}" has no description`);
  return sentence(help);
}

function descendantsOf(command: Command): Command[] {
  return childrenOf(command).flatMap((child) => [child, ...descendantsOf(child)]);
}

/** Commander's list of visible commands also has its own `help`, which is not among `commands`. */
function childrenOf(command: Command): Command[] {
  const visible = command.createHelp().visibleCommands(command);
  return command.commands.filter((child) => visible.includes(child));
}

function optionsOf(command: Command): Option[] {
  return command.options.filter(({ hidden }) => !hidden);
}

function isSame(one: Option, other: Option): boolean {
  return one.flags === other.flags && one.description === other.description;
}

function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}

function linkTo(command: Command): string {
  return `[${code(command.name())}](#${pathOf(command).replaceAll(" ", "-")})`;
}
