import { expect, test } from "@jest/globals";
import { finderWith, searched, USED } from "../credentials/testing/finder.ts";
import { replyError } from "./access.ts";

const repoURL = "registry.example/web";
const login = { repoURL, username: "me", password: "hidden" };

test.each([
  [401, login, `registry.example refused the credentials (401 Unauthorized)${USED}`],
  [403, undefined, `registry.example wants credentials (403 Forbidden)${searched("image")}`],
  [404, login, `registry.example answered 404 Not Found${USED}`],
  [404, undefined, `registry.example answered 404 Not Found${searched("image")}`],
  [500, login, "registry.example answered 500 Internal Server Error"],
])("%d with the Secret %j", async (status, data, message) => {
  const credential = await finderWith("image", data)("image", repoURL, new AbortController().signal);
  const reply = { status, url: new URL(`https://${repoURL}`), bytes: Buffer.from(""), body: "" };
  expect(replyError(reply, { credential }).message).toBe(message);
});
