import { generateKeyPairSync } from "node:crypto";
import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { GITHUB_LIMITS, startGitHubStandIn } from "./testing/stand-in.ts";
import { withFastClock } from "../hosting/testing/fast-clock.ts";
import { githubClient } from "./client.ts";
import { githubAppCredential } from "./app.ts";

const newKey = () =>
  generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" });
const privateKey = newKey();
const secret = { githubAppID: "7\n", githubAppInstallationID: "42\n", githubAppPrivateKey: privateKey };

let github;
beforeEach(async () => {
  github = Object.assign(await startGitHubStandIn(), { app: { id: "7", installation: "42", privateKey } });
  await Promise.all(["acme/shop", "acme/blog"].map((path) => github.createRepository(path)));
});
afterEach(() => github.close());

const credential = (changes = {}, name = "shop") =>
  githubAppCredential(
    { ...secret, ...changes },
    `${github.url}/acme/${name}.git`,
    new AbortController().signal,
  );

test("gets one token for each repository, and keeps it", async () => {
  const [first, again, other] = [await credential(), await credential(), await credential({}, "blog")];
  expect(first).toEqual({ kind: "password", username: "x-access-token", password: github.tokens[1] });
  expect([again.password, other.password]).toEqual(github.tokens.slice(1));
  expect(github.calls.flatMap(({ body }) => body ?? [])).toEqual([
    { repositories: ["shop"] },
    { repositories: ["blog"] },
  ]);
});

const REPOSITORY = /\{repo\}$/;

test.each([401, 403, 404])("holds back a new token while GitHub answers it with %i", async (status) => {
  github.spoil(REPOSITORY, { reply: { status } });
  expect((await credential()).password).toBe(github.tokens[1]);
  expect(github.calls.map(({ token }) => token).slice(1)).toEqual([github.tokens[1], github.tokens[1]]);
});

test("says so if GitHub never accepts a new token", async () => {
  await expect(withFastClock(() => credential({}, "unknown"))).rejects.toThrow(
    "GitHub keeps refusing the token that it issued to the App: GitHub answered 404",
  );
});

test("repeats a later call that gets a 404 only while the token is new", async () => {
  const { password: token } = await credential();
  const client = await githubClient(`${github.url}/api/v3`, { token, signal: new AbortController().signal });
  const ask = (repo) => client.request("GET /repos/{owner}/{repo}", { owner: "acme", repo });
  github.spoil(REPOSITORY, { reply: { status: 404 } });
  expect((await ask("shop")).status).toBe(200);
  await expect(withFastClock(() => ask("unknown"))).rejects.toThrow("answered 404");
});

test("replaces a token that is about to expire", async () => {
  github.app.tokenLifeMs = 9 * 60_000;
  expect(await credential()).not.toEqual(await credential());
});

test("does not hand a kept token to a Secret with another key", async () => {
  await credential();
  await expect(credential({ githubAppPrivateKey: newKey() })).rejects.toThrow("answered 401");
});

test("does not share an exchange in progress with a Secret that has another key", async () => {
  const githubAppPrivateKey = newKey();
  let other;
  const before = async () => {
    other = await credential({ githubAppPrivateKey }).catch((error) => error);
  };
  github.spoil(/access_tokens/, { before });
  expect((await credential()).password).toBe(github.tokens[1]);
  expect(other.message).toContain("answered 401");
});

test.each([
  ["a client id before an App id", { githubAppClientID: "7", githubAppID: "8" }],
  [
    "a key saved with a BOM and CRLF",
    { githubAppPrivateKey: `\uFEFF${privateKey.replaceAll("\n", "\r\n")}` },
  ],
  ["a key in base64", { githubAppPrivateKey: btoa(privateKey) }],
])("takes %s", async (_name, changes) => {
  expect((await credential(changes)).password).toBe(github.tokens[1]);
});

test.each([
  [{ githubAppID: "" }, "githubAppClientID or githubAppID"],
  [{ githubAppInstallationID: "x" }, "a number as its githubAppInstallationID"],
  [{ githubAppInstallationID: "43" }, "answered 404"],
  [{ githubAppPrivateKey: undefined }, "needs githubAppPrivateKey"],
  [{ githubAppPrivateKey: "hunter2" }, "not a private key"],
])("explains %j", async (changes, why) => {
  await expect(credential(changes)).rejects.toThrow(why);
});

test("heeds a rate limit, whatever the next attempt would sign", async () => {
  github.spoil(/access_tokens/, { reply: GITHUB_LIMITS.secondary() });
  for (const githubAppID of ["7", "Iv1.seven"])
    await expect(credential({ githubAppID })).rejects.toMatchObject({ name: "HostUnavailable" });
  expect(github.calls).toHaveLength(1);
});
