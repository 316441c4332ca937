import type { Budget } from "../budget.ts";
import { order } from "../compare.ts";
import { ExprError } from "../error.ts";
import { define, type FunctionDefinition, type FunctionTable } from "../functions.ts";
import { int, nominally, number, variadic } from "../parameters.ts";
import { ANY, FLOAT, INT, type Type } from "../types.ts";
import { isNumber, unexpected, wrap, type List } from "../values.ts";
import { leavesOf } from "./collections.ts";

const WORD_BITS = 64n;
const samples = variadic(nominally("numbers or lists of them", "int", "float", "list"));

export const NUMBERS: FunctionTable = {
  abs: define(
    [number],
    ([type = ANY]) => type,
    ([value]) => (typeof value === "number" ? Math.abs(value) : wrap(value < 0n ? -value : value)),
  ),
  ceil: rounding(Math.ceil),
  floor: rounding(Math.floor),
  round: rounding((value) => Math.sign(value) * Math.round(Math.abs(value))),

  max: extreme(1),
  min: extreme(-1),
  mean: statistic((floats) => floats.reduce((total, float) => total + float, 0) / floats.length),
  median: statistic(median),

  bitand: bitwise((a, b) => a & b),
  bitor: bitwise((a, b) => a | b),
  bitxor: bitwise((a, b) => a ^ b),
  bitnand: bitwise((a, b) => a & ~b),
  bitshl: bitwise((a, b) => a << distance(b)),
  bitshr: bitwise((a, b) => a >> distance(b)),
  bitushr: bitwise((a, b) => BigInt.asUintN(64, a) >> distance(b)),
  bitnot: define([int], INT, ([value]) => ~value),
};

function rounding(round: (value: number) => number): FunctionDefinition {
  return define([number], FLOAT, ([value]) => round(Number(value)));
}

/** Every comparison with NaN is false, so NaN is the result only when it comes first. */
function extreme(direction: 1 | -1): FunctionDefinition {
  return define([samples], extremeType, ([values], { budget }) => {
    if (values.length === 1 && values[0] === null) return null;
    const numbers = numbersIn(values, budget);
    if (numbers.length === 0) return null;
    return numbers.reduce((best, next) => (direction * order(next, best, budget) > 0 ? next : best));
  });
}

function extremeType([first = ANY, ...others]: readonly Type[]): Type {
  return first.kind !== "list" && others.every(({ kind }) => kind === first.kind) ? first : ANY;
}

function statistic(summarise: (floats: readonly number[], budget: Budget) => number): FunctionDefinition {
  return define([samples], ANY, ([values], { budget }) => {
    const floats = numbersIn(values, budget).map(Number);
    return floats.length === 0 ? 0 : summarise(floats, budget);
  });
}

/** NaN sorts before every number. */
function median(floats: readonly number[], budget: Budget): number {
  budget.allocateElements(floats.length);
  const numbers = Float64Array.from(floats.filter((float) => !Number.isNaN(float))).sort();
  const ranked = (rank: number): number => numbers[rank - (floats.length - numbers.length)] ?? NaN;
  const middle = Math.floor(floats.length / 2);
  return floats.length % 2 === 1 ? ranked(middle) : (ranked(middle - 1) + ranked(middle)) / 2;
}

function numbersIn(values: List, budget: Budget): (bigint | number)[] {
  return leavesOf(values, budget).map((leaf) => {
    if (!isNumber(leaf)) throw unexpected("a number", leaf);
    return leaf;
  });
}

function bitwise(combine: (a: bigint, b: bigint) => bigint): FunctionDefinition {
  return define([int, int], INT, ([a, b]) => wrap(combine(a, b)));
}

function distance(bits: bigint): bigint {
  if (bits < 0n) throw new ExprError("cannot shift by a negative number of bits");
  return bits < WORD_BITS ? bits : WORD_BITS;
}
