import { headOf } from "@slipway/http";

/** The CRDs refuse a message of more than 32 KiB, and with it the whole status. Mask a text before it is cut. */
export function conditionMessage(text: string): string {
  return headOf(text, 4096);
}
