import { TerminalError } from "../../../model/terminal-error.ts";

export interface SetValue {
  readonly key: string;
  readonly value: string;
  readonly literal?: boolean | undefined;
}

export interface ValueArguments {
  readonly args: readonly string[];
  /** By name, to be written where helm runs. */
  readonly files: ReadonlyMap<string, string>;
}

/** What `--set` reads as something other than a string. */
const TYPED = /^(true|false|null|0|[1-9]\d{0,17}|[-+]\d{1,18})$/i;

const MAX_VALUES = 10_000;

/** Has the effect of `--set`, but text goes by file: it may be a secret, and arguments are public. */
export function valueArguments(values: readonly SetValue[]): ValueArguments {
  const args: string[] = [];
  const files = new Map<string, string>();
  const setText = (key: string, text: string): void => {
    const file = `value-${files.size}`;
    files.set(file, text);
    args.push(`--set-file=${key}=${file}`);
  };
  const set = (key: string, value: string): void => {
    if (TYPED.test(value)) args.push(`--set=${key}=${value}`);
    else setText(key, value.replace(/\\(.)/gs, "$1"));
  };

  // Helm applies values grouped by flag, so duplicate keys are resolved here: a literal one wins, and then the last.
  const ordered = values.toSorted((a, b) => Number(a.literal === true) - Number(b.literal === true));
  for (const { key, value, literal } of new Map(ordered.map((entry) => [entry.key, entry])).values()) {
    // Otherwise a key could hold a separator, and name any file for helm to read.
    if (!/^(\\.|[^\\,=])+$/.test(key))
      throw new TerminalError(`the key ${key} needs a \\ before each , = and \\`);

    const list = /^\{(.*)\}$/s.exec(value)?.[1];
    if (literal) setText(key, value);
    else if (list === undefined) set(key, value);
    else {
      args.push(`--set-json=${key}=[]`);
      for (const [index, item] of (list.match(/(\\.|[^\\,])+/gs) ?? []).entries())
        set(`${key}[${index}]`, item);
    }
  }
  if (args.length > MAX_VALUES) throw new TerminalError(`setValues sets more than ${MAX_VALUES} values`);
  return { args, files };
}
