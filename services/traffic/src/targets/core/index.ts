export { type Address, shift } from "./shift.ts";
export { foldWeights } from "./weights.ts";
