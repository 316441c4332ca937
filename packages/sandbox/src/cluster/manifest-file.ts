import { messageOf } from "@slipway/async";
import type { Manifest } from "@slipway/install";
import { readValues } from "@slipway/kube/yaml";

export function manifestsIn(text: string, file: string): Manifest[] {
  try {
    return readValues(text) as Manifest[];
  } catch (cause) {
    throw new Error(`${file}: ${messageOf(cause)}`, { cause });
  }
}
