import { createHash, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { messageOf } from "@slipway/async";
import { checkLiteralHost, defaultGuard, guardedLookup, portOf } from "@slipway/http/address-guard";
import type { Access, Credentials } from "@slipway/kube";
import { type Cluster, keyOf, type Secret, SKIP_TLS_VERIFY_ANNOTATION } from "@slipway/resources";

export interface ClusterCredentials extends Credentials {
  /** Changes whenever the connection would have to change. */
  readonly fingerprint: string;
}

/** The spellings of true that Go's `strconv.ParseBool` takes. */
const TRUE = ["1", "t", "T", "true", "TRUE", "True"];

/** Throws an error that says what is wrong, and never quotes the Secret's data. */
export function credentialsOf({ spec }: Cluster, secret: Secret): ClusterCredentials {
  const server = serverOf(spec.apiMaster);
  const lookup = guardedLookup(defaultGuard(), portOf(server));
  try {
    const { headers, tls } = accessOf(secret);
    const access = { headers, tls: { ...tls, lookup } };
    const fingerprint = createHash("sha256")
      .update(JSON.stringify([server, access]))
      .digest("hex");
    return { server, fingerprint, access: () => Promise.resolve(access) };
  } catch (cause) {
    throw new Error(`Secret "${keyOf(secret.metadata)}" ${messageOf(cause)}`, { cause });
  }
}

function serverOf(apiMaster: string): URL {
  const text = apiMaster.includes("://") ? apiMaster.trim() : `https://${apiMaster.trim()}`;
  const server = URL.canParse(text) ? new URL(text) : undefined;
  if (server?.protocol !== "https:" || server.username !== "" || server.password !== "")
    throw new Error("spec.apiMaster must be an https:// URL without a user or password");
  try {
    checkLiteralHost(server, defaultGuard());
  } catch (cause) {
    throw new Error(`spec.apiMaster: ${messageOf(cause)}`, { cause });
  }
  return server;
}

function accessOf(secret: Secret): Access {
  const token = textOf(secret, "token");
  if (token !== undefined) {
    if (!/^[!-~]+$/.test(token)) throw new Error('has a "token" that is empty or not one word of ASCII');
    return { headers: { Authorization: `Bearer ${token}` }, tls: { ca: authorityIn(secret, "ca.crt") } };
  }

  const [cert, key] = [textOf(secret, "tls.crt"), textOf(secret, "tls.key")];
  if (!cert || !key) throw new Error('needs the key "token", or both "tls.crt" and "tls.key"');
  try {
    createSecureContext({ cert, key });
  } catch (cause) {
    throw new Error('has a "tls.crt" and "tls.key" that are not a PEM certificate and its key', { cause });
  }
  const skipsVerifying = TRUE.includes(secret.metadata.annotations?.[SKIP_TLS_VERIFY_ANNOTATION] ?? "");
  return {
    headers: {},
    tls: { cert, key, ca: authorityIn(secret, "tls.ca"), rejectUnauthorized: !skipsVerifying },
  };
}

/** Undefined means the system's roots. The PEM is validated, because Node accepts any text and then trusts nobody. */
function authorityIn(secret: Secret, key: string): string | undefined {
  const pem = textOf(secret, key);
  if (!pem) return undefined;
  try {
    new X509Certificate(pem);
    return pem;
  } catch (cause) {
    throw new Error(`has a "${key}" that is not a PEM certificate`, { cause });
  }
}

/** Without the byte order mark or last newline of the file that it was made from. */
function textOf({ data }: Secret, key: string): string | undefined {
  const encoded = data?.[key];
  return encoded === undefined ? undefined : Buffer.from(encoded, "base64").toString().trim();
}
