import { errorAt, type Finding } from "@slipway/resources";
import { usesArg } from "../../templates/args.ts";

/** The address is not quoted, since one that does not parse may hold a password that nothing would mask. */
export function checkedAddress(what: string, address: string): string {
  const error = addressError(address);
  if (error !== undefined) throw new Error(`${what} ${error}`);
  return address;
}

export function* lintAddress(field: string, address: string | undefined): Generator<Finding> {
  // An arg may supply the scheme, or any part after it.
  const error = address && !usesArg(address) ? addressError(address) : undefined;
  if (error !== undefined) yield errorAt(field, error);
}

function addressError(address: string): string | undefined {
  if (!/^\s*https?:\/\//i.test(address)) return "must start with http:// or https://";
  return /^\s*\w+:\/\/[^/]/.test(address) && URL.canParse(address) ? undefined : "has no valid host and port";
}
