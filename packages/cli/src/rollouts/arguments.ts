import { InvalidArgumentError } from "commander";

const KINDS = {
  rollout: /^(?:ro|rollouts?(?:\.argoproj\.io)?)$/i,
  experiment: /^(?:exp|experiments?(?:\.argoproj\.io)?)$/i,
  analysisRun: /^(?:ar|analysisruns?(?:\.argoproj\.io)?)$/i,
};
const MAX_INT32 = 2 ** 31 - 1;

type KindName = keyof typeof KINDS;

export interface Subject<Kind extends KindName = KindName> {
  readonly kind: Kind;
  readonly names: readonly string[];
}

export function isKindWord(word: string): boolean {
  return KINDS.rollout.test(word);
}

/** Reads `KIND NAME...`, `KIND/NAME...` or `NAME...`. The first of the kinds is the default. */
export function subjectIn<Kind extends KindName>(
  words: readonly string[],
  kinds: readonly [Kind, ...Kind[]],
): Subject<Kind> {
  const [first = "", ...rest] = words;
  const [prefix = ""] = first.split("/");
  const named = kinds.find((each) => KINDS[each].test(prefix));
  const kind = named ?? kinds[0];
  const names = (named && prefix === first ? rest : words).map((word) => {
    const [, type, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(word) ?? [];
    if (name !== undefined && (type === undefined || KINDS[kind].test(type))) return name;
    throw new Error(
      `expected NAME, ${kind.toLowerCase()} NAME or ${kind.toLowerCase()}/NAME, but got "${word}"`,
    );
  });
  return { kind, names };
}

/** For a command that needs no kind. There, `rollout` alone is a name, as in `kubectl argo rollouts`. */
export function namesIn(words: readonly string[]): readonly string[] {
  const { names } = subjectIn(words, ["rollout"]);
  return names.length > 0 ? names : words;
}

export function oneNameIn(words: readonly string[]): string {
  const [name, ...others] = namesIn(words);
  if (name === undefined) throw new Error("give the name of a Rollout");
  if (others.length === 0) return name;
  throw new Error(
    `expected one Rollout, as NAME, rollout NAME or rollout/NAME, but got "${words.join(" ")}"`,
  );
}

/** Splits `NAME CONTAINER=IMAGE...` into the name and the images. */
export function imageChangeIn(words: readonly string[]): { name: string; images: Record<string, string> } {
  const start = words.findIndex((word) => word.includes("="));
  if (start === -1) throw new Error("give at least one CONTAINER=IMAGE");
  const pairs = words.slice(start).map((word) => {
    const [, container, image] = /^([^=]+)=(.+)$/.exec(word) ?? [];
    if (container === undefined || image === undefined) throw new Error(`"${word}" is not CONTAINER=IMAGE`);
    return [container, image] as const;
  });
  const images = Object.fromEntries(pairs);
  if (Object.keys(images).length < pairs.length) throw new Error("a container is named more than once");
  return { name: oneNameIn(words.slice(0, start)), images };
}

export const parseRevision = numberFrom(0, "Give a revision's number.");
/**
 * To the API, 0 means any revision. It is refused here, so that a script that has lost the number does not skip the
 * check.
 */
export const parseCurrentRevision = numberFrom(1, "Give a revision's number, from 1.");
export const parseLimit = numberFrom(1, "Give a number, from 1.");
export const parseStep = numberFrom(1, "Give a step's number, from 1.");

/** In milliseconds. */
export function parseSeconds(text: string): number {
  return numberFrom(0, "Give a number of seconds.")(text) * 1000;
}

function numberFrom(least: number, advice: string): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > MAX_INT32)
      throw new InvalidArgumentError(advice);
    return Number(text);
  };
}
