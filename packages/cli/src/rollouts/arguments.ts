import { InvalidArgumentError } from "commander";

const KIND = /^(?:ro|rollouts?(?:\.argoproj\.io)?)$/i;
const MAX_INT32 = 2 ** 31 - 1;

/** The name in `NAME`, `rollout NAME` or `rollout/NAME`. Undefined for the kind alone, or no words. */
export function nameIn(words: readonly string[]): string | undefined {
  const [first, ...rest] = words;
  if (first === undefined) return undefined;
  const parts = [...first.split("/"), ...rest];
  if (parts.length === 1) return KIND.test(first) ? undefined : first;

  const [kind = "", name, ...extra] = parts;
  if (KIND.test(kind) && name && extra.length === 0) return name;
  throw new Error(
    `expected one Rollout, as NAME, rollout NAME or rollout/NAME, but got "${words.join(" ")}"`,
  );
}

export function requiredNameIn(words: readonly string[]): string {
  const name = nameIn(words);
  if (name === undefined) throw new Error("give the name of a Rollout");
  return name;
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
  return { name: requiredNameIn(words.slice(0, start)), images };
}

export const parseRevision = numberFrom(0, "Give a revision's number.");
/**
 * To the API, 0 means any revision. It is refused here, so that a script that has lost the number does not skip the
 * check.
 */
export const parseCurrentRevision = numberFrom(1, "Give a revision's number, from 1.");
export const parseStep = numberFrom(1, "Give a step's number, from 1.");

function numberFrom(least: number, advice: string): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > MAX_INT32)
      throw new InvalidArgumentError(advice);
    return Number(text);
  };
}
