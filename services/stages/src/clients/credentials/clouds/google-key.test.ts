import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "@jest/globals";
import { parseServiceAccountKey } from "./google-key.ts";
import { googleKeyFile } from "./testing/google.ts";

const file = googleKeyFile();
const json = JSON.stringify(file, undefined, 2);
const saved = `\uFEFF${json.replaceAll("\n", "\r\n")}\r\n`;
const base64 = (text) => Buffer.from(text).toString("base64");

test.each([
  ["as it is", json],
  ["with a BOM and CRLF", saved],
  ["in base64", base64(json)],
  ["in wrapped base64", base64(saved).replace(/.{76}/g, "$&\r\n")],
  [
    "with fields that name other things to read",
    JSON.stringify({ ...file, credential_source: { file: "/token" }, keyFile: "/token" }),
  ],
])("a key %s gives its address and private key alone", (_name, text) => {
  expect(parseServiceAccountKey(text)).toEqual({ email: file.client_email, privateKey: file.private_key });
});

test.each([
  ["type", "external_account"],
  ["type", "impersonated_service_account"],
  ["type", undefined],
  ["token_uri", "https://mine.test/token"],
  ["token_uri", "https://oauth2.googleapis.com/token@mine.test"],
  ["universe_domain", "mine.test"],
  ["client_email", "me@mine.test"],
  ["private_key", "/var/run/key.pem"],
  ["private_key", generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" })],
])("a key with a wrong %s is refused (%#)", (field, value) => {
  expect(() => parseServiceAccountKey(JSON.stringify({ ...file, [field]: value }))).toThrow(
    new RegExp(
      `^gcpServiceAccountKey is not the key of a Google service account: its ${field} is not what Google writes there$`,
    ),
  );
});

test.each(["hidden", '{"hidden', base64("[]")])("%s is refused, and not quoted", (text) => {
  expect(() => parseServiceAccountKey(text)).toThrow(/account: it is not a JSON object$/);
});
