// kubectl and its plugins read a command line more freely than Commander. This rewrites their forms into Commander's.
import type { Command, Option } from "commander";

const TRUE = /^(?:1|t|T|true|TRUE|True)$/;
const FALSE = /^(?:0|f|F|false|FALSE|False)$/;

/** Takes `--flag=false`, `-n=shop` and `-Aw=true`, and a command's own flag before its name. */
export function normalised(program: Command, args: readonly string[]): string[] {
  const [rest, early] = [[...args], [] as string[]];
  const result: string[] = [];
  let command = program;
  const subcommand = (name: string | undefined): Command | undefined =>
    command.commands.find((each) => [each.name(), ...each.aliases()].includes(name ?? ""));

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") return [...result, ...early, word, ...rest];
    const next = subcommand(word);
    if (next !== undefined) {
      command = next;
      rest.unshift(...early.splice(0));
    }
    if (!/^-./.test(word)) {
      result.push(word);
      continue;
    }

    const { option, flag, value, remainder } = flagIn(word, command);
    if (remainder !== undefined) rest.unshift(remainder);
    if (option === undefined) {
      const isEarly = command.commands.length > 0 && !/^(?:-h|--help)$/.test(word);
      const takesNext = isEarly && value === undefined && !subcommand(rest[0]) && !rest[0]?.startsWith("-");
      (isEarly ? early : result).push(word, ...rest.splice(0, Number(takesNext)));
    } else if (option.required) {
      result.push(...(value === undefined ? [flag, ...rest.splice(0, 1)] : [`${option.long}=${value}`]));
    } else if (value === undefined || TRUE.test(value)) {
      result.push(flag);
    } else if (FALSE.test(value)) {
      switchOff(option, command, result);
    } else {
      throw new Error(`${flag} takes true or false, and not "${value}"`);
    }
  }
  return [...result, ...early];
}

interface Flag {
  readonly option: Option | undefined;
  readonly flag: string;
  readonly value?: string | undefined;
  /** The other letters of a group such as `-Aw`. */
  readonly remainder?: string;
}

function flagIn(word: string, { options }: Command): Flag {
  const [, flag = word, tail = ""] = /^(--[^=]+|-.)(.*)$/s.exec(word) ?? [];
  const option = options.find(({ short, long }) => flag === short || flag === long);
  if (tail === "") return { option, flag };
  const isGroup = option?.required === false && !tail.startsWith("=");
  return isGroup ? { option, flag, remainder: `-${tail}` } : { option, flag, value: tail.replace(/^=/, "") };
}

function switchOff({ short, long }: Option, { options }: Command, words: string[]): void {
  const negation = options.find((each) => each.long === long?.replace("--", "--no-"))?.long;
  const others = words.filter((word) => word !== short && word !== long);
  words.splice(0, Infinity, ...others, ...(negation ? [negation] : []));
}
