import { ExprError } from "./error.ts";

export const LIMITS = {
  sourceLength: 1_000_000,
  nodes: 10_000,
  depth: 500,
  steps: 5_000_000,
  elements: 1_000_000,
  characters: 16_000_000,
  patternLength: 1_000,
  pathLength: 10_000,
} as const;

const CHARACTERS_PER_STEP = 8;
const COMPARISONS_PER_STEP = 64;

/** What one evaluation may spend. Work is counted, not timed, so a result never depends on load. */
export class Budget {
  #steps = 0;
  #elements = 0;
  #characters = 0;
  #depth = 0;

  step(count = 1): void {
    this.#steps += count;
    if (this.#steps > LIMITS.steps) throw new ExprError(`evaluation takes more than ${LIMITS.steps} steps`);
  }

  scan(text: string): void {
    this.step(text.length / CHARACTERS_PER_STEP);
  }

  /** Charges the worst case, in which the needle almost matches at every position. */
  search(text: string, needle: string): void {
    const positions = Math.max(text.length - needle.length + 1, 0);
    this.step((positions * needle.length) / COMPARISONS_PER_STEP);
  }

  allocateElements(count: number): void {
    this.#elements += count;
    if (this.#elements > LIMITS.elements) {
      throw new ExprError(`evaluation allocates more than ${LIMITS.elements} elements`);
    }
  }

  allocateCharacters(count: number): void {
    this.#characters += count;
    if (this.#characters > LIMITS.characters) {
      throw new ExprError(`evaluation allocates more than ${LIMITS.characters} characters`);
    }
  }

  /** Charges for a list that is already built. A list that can outgrow its inputs must be charged before it is built. */
  list<T>(items: readonly T[]): readonly T[] {
    this.allocateElements(items.length);
    return items;
  }

  /** Like {@link list}, for a string. */
  text(text: string): string {
    this.allocateCharacters(text.length);
    return text;
  }

  /** Runs one level of a recursion whose depth the input decides. */
  nested<T>(descend: () => T): T {
    if (this.#depth >= LIMITS.depth) throw new ExprError(`nested more than ${LIMITS.depth} levels deep`);
    this.#depth++;
    try {
      return descend();
    } finally {
      this.#depth--;
    }
  }
}
