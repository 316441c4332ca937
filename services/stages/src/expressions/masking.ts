import { defineTask, type Offload } from "@slipway/workers/task";
import { Secrets } from "./secrets.ts";

/** Below these, masking costs less than a trip to a worker, which may be busy. */
const SMALL = { secretsLength: 32 * 1024, valuesTimesLength: 512 * 1024 };

export const maskTask = defineTask(
  "masking secrets",
  ({ values, data }: { readonly values: readonly string[]; readonly data: unknown }) =>
    new Secrets(values).maskData(data),
  { timeoutSeconds: 30 },
);

/** A masked copy of JSON data of any size. */
export async function masked<T>(data: T, secrets: Secrets, offload: Offload): Promise<T> {
  const { values, length } = secrets;
  if (values.length === 0) return data;
  const isSmall =
    length <= SMALL.secretsLength && values.length * JSON.stringify([data]).length <= SMALL.valuesTimesLength;
  return isSmall ? secrets.maskData(data) : ((await offload(maskTask, { values, data })) as T);
}
