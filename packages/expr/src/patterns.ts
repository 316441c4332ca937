import { RE2JS, RE2JSException } from "re2js";
import { LIMITS, type Budget } from "./budget.ts";
import { ExprError, quote } from "./error.ts";

const COMPILE_STEPS_PER_CHARACTER = 200;
const COMPILE_STEPS_PER_INSTRUCTION = 50;
const COMPILE_STEPS_PER_UNICODE_CLASS = 5_000;
const COMPILE_STEPS_PER_FOLDED_RANGE = 500_000;
const TRANSITIONS_PER_STEP = 8;

const IGNORES_CASE = /\(\?[msU]*i/;
const UNICODE_CLASS = /\\p/gi;
const WIDE_RANGE = /-\\?(?:x\{|[\u0800-\uffff])/g;

/** The RE2 patterns of one evaluation. Each is compiled, and charged to the budget, once. */
export class Patterns {
  readonly #compiled = new Map<string, RE2JS>();
  readonly #budget: Budget;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  matches(text: string, source: string): boolean {
    const pattern = this.compile(source);
    this.#budget.step(((text.length + 1) * pattern.programSize()) / TRANSITIONS_PER_STEP);
    return pattern.test(text);
  }

  compile(source: string): RE2JS {
    if (source.length > LIMITS.patternLength) {
      throw new ExprError(`pattern is longer than ${LIMITS.patternLength} characters`);
    }
    const known = this.#compiled.get(source);
    if (known) return known;

    this.#budget.step(parsingSteps(source));
    const pattern = compilePattern(source);
    this.#budget.step(pattern.programSize() * COMPILE_STEPS_PER_INSTRUCTION);
    this.#compiled.set(source, pattern);
    return pattern;
  }
}

/** To ignore case, the compiler visits every character of a range, and a range can span all of Unicode. */
function parsingSteps(source: string): number {
  const occurrences = (construct: RegExp): number => source.match(construct)?.length ?? 0;
  return (
    source.length * COMPILE_STEPS_PER_CHARACTER +
    occurrences(UNICODE_CLASS) * COMPILE_STEPS_PER_UNICODE_CLASS +
    (IGNORES_CASE.test(source) ? occurrences(WIDE_RANGE) * COMPILE_STEPS_PER_FOLDED_RANGE : 0)
  );
}

function compilePattern(source: string): RE2JS {
  try {
    return RE2JS.compile(source);
  } catch (cause) {
    if (!(cause instanceof RE2JSException)) throw cause;
    throw new ExprError(`invalid pattern ${quote(source)}: ${cause.message}`, { cause });
  }
}
