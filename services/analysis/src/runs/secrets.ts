import type { Reader } from "@slipway/cluster";
import { ApiError } from "@slipway/kube";
import { type AnalysisRun, namespaceOf, Secret } from "@slipway/resources";
import { ArgumentError, type SecretValues } from "../templates/args.ts";
import { isTransient } from "./transient.ts";

/** Masking costs many times the size of the secrets. */
const MAX_SECRETS_KIB = 64;

/**
 * The values of a run's secret args, from its own namespace.
 * Throws `ArgumentError` for one that is missing or forbidden. Any other error is worth a retry.
 */
export async function readSecrets(run: AnalysisRun, reader: Reader): Promise<SecretValues> {
  const secrets = new Map<string, Secret>();
  const values = new Map<string, string>();
  let bytes = 0;
  for (const arg of run.spec.args ?? []) {
    if (arg.valueFrom?.secretKeyRef === undefined) continue;
    const { name, key } = arg.valueFrom.secretKeyRef;
    const secret = secrets.get(name) ?? (await readSecret(namespaceOf(run), name, reader));
    secrets.set(name, secret);

    const encoded = new Map(Object.entries(secret.data ?? {})).get(key);
    if (encoded === undefined) throw new ArgumentError(`key '${key}' does not exist in secret '${name}'`);
    bytes += Buffer.byteLength(encoded, "base64");
    if (bytes > MAX_SECRETS_KIB * 1024)
      throw new ArgumentError(`the args from Secrets are larger than ${MAX_SECRETS_KIB} KiB together`);
    values.set(arg.name, Buffer.from(encoded, "base64").toString());
  }
  return values;
}

async function readSecret(namespace: string, name: string, reader: Reader): Promise<Secret> {
  const secret = await reader.get(Secret, { namespace, name }).catch((cause: unknown) => {
    throw cause instanceof ApiError && !isTransient(cause)
      ? new ArgumentError(cause.message, { cause })
      : cause;
  });
  if (secret === undefined) throw new ArgumentError(`secrets "${name}" not found`);
  return secret;
}
