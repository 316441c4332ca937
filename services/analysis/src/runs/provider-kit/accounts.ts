import { Secret } from "@slipway/resources";
import { checkedAddress } from "./address.ts";
import type { ProviderContext } from "./provider.ts";

/** The entries of a Secret that holds an account with a vendor. */
export interface Account {
  readonly optional: (key: string) => string | undefined;
  readonly required: (key: string) => string;
  /** A required entry that must not show in a measurement. */
  readonly credential: (key: string) => string;
  /** Required, unless there is a fallback. */
  readonly address: (key: string, fallback?: string) => string;
}

/** The address is in the Secret too, so a run's author cannot have the credentials sent elsewhere. */
export async function readAccount(
  name: string,
  { cluster, secretNamespace, markSecret }: ProviderContext,
  namespace = secretNamespace,
): Promise<Account> {
  const secret = await cluster.live.get(Secret, { namespace, name });
  if (secret === undefined) throw new Error(`secrets "${name}" not found in namespace "${namespace}"`);

  // A value made with `echo` ends in a newline.
  const optional = (key: string): string | undefined =>
    Buffer.from(secret.data?.[key] ?? "", "base64")
      .toString()
      .trim() || undefined;
  function required(key: string): string {
    const value = optional(key);
    if (value === undefined) throw new Error(`key '${key}' does not exist in secret '${name}'`);
    return value;
  }
  const address = (key: string, fallback?: string): string =>
    fallback && !optional(key)
      ? fallback
      : secretAddress(`the ${key} in secret '${name}'`, required(key), { markSecret });
  return { optional, required, address, credential: (key) => markSecret(required(key)) };
}

/** Error messages quote the address, which may hold a password or a token. */
export function secretAddress(
  what: string,
  address: string,
  { markSecret }: Pick<ProviderContext, "markSecret">,
): string {
  markSecret(address.trim().replace(/\/$/, ""));
  return checkedAddress(what, address);
}
