import { createPrivateKey } from "node:crypto";
import { z } from "zod";
import { TerminalError } from "../../../model/terminal-error.ts";

/** All that is taken from a key file. Its other fields can name URLs to call, files to read and programs to run. */
export interface ServiceAccountKey {
  readonly email: string;
  readonly privateKey: string;
}

/** Google's keys have at most 2048 bits, or 4096 if uploaded. Signing with a far larger one would stall the service. */
const MAX_BITS = 4096;

const keyFile = z.object({
  type: z.literal("service_account"),
  client_email: z
    .string()
    .max(254)
    .regex(/^[\w.-]+@[a-z\d.-]+\.gserviceaccount\.com$/),
  private_key: z.string().refine(isRsaKey),
  token_uri: z
    .enum(["https://oauth2.googleapis.com/token", "https://accounts.google.com/o/oauth2/token"])
    .optional(),
  universe_domain: z.literal("googleapis.com").optional(),
});

/** Reads the JSON file as it is, or in base64 as Kargo asks. No error quotes it. */
export function parseServiceAccountKey(text: string): ServiceAccountKey {
  const parsed = keyFile.safeParse(
    jsonIn(text.includes("{") ? text : Buffer.from(text, "base64").toString()),
  );
  if (parsed.success) return { email: parsed.data.client_email, privateKey: parsed.data.private_key };
  const field = parsed.error.issues[0]?.path[0];
  const fault =
    field === undefined ? "it is not a JSON object" : `its ${String(field)} is not what Google writes there`;
  throw new TerminalError(`gcpServiceAccountKey is not the key of a Google service account: ${fault}`);
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}

function isRsaKey(pem: string): boolean {
  try {
    const { asymmetricKeyType, asymmetricKeyDetails } = createPrivateKey(pem);
    return asymmetricKeyType === "rsa" && (asymmetricKeyDetails?.modulusLength ?? Infinity) <= MAX_BITS;
  } catch {
    return false;
  }
}
