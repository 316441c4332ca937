// How a sender proves that it knows the receiver's secret.
import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { type Delivery, RequestError } from "./delivery.ts";

/** Throws unless the header holds the prefix and the HMAC-SHA256 of the body. */
export function checkSignature(
  { headers, body }: Delivery,
  header: string,
  secret: Buffer,
  prefix = "sha256=",
): void {
  const signatures = [secret, asTyped(secret)].map(
    (key) => `${prefix}${createHmac("sha256", key).update(body).digest("hex")}`,
  );
  checkHeader(headers, header, signatures);
}

/** Throws unless the header holds the secret itself. */
export function checkToken({ headers }: Delivery, header: string, secret: Buffer): void {
  checkHeader(headers, header, [asTyped(secret)]);
}

/** Takes the same time wherever the two differ. */
export function equalInConstantTime(a: string, b: string): boolean {
  return timingSafeEqual(createHash("sha256").update(a).digest(), createHash("sha256").update(b).digest());
}

function checkHeader(headers: Delivery["headers"], name: string, accepted: readonly string[]): void {
  // Node decodes headers as Latin-1, and senders write UTF-8.
  const given = Buffer.from(headers[name.toLowerCase()]?.[0] ?? "", "latin1").toString();
  if (!accepted.some((each) => equalInConstantTime(given, each)))
    throw new RequestError(401, `${name} is missing or wrong`);
}

/** A Secret that was made from a file ends in a newline, which nobody types into the sender's form. */
function asTyped(secret: Buffer): string {
  return secret.toString().trim();
}
