import { expect, test } from "@jest/globals";
import { scratchDir } from "../../model/testing/scratch-dir.ts";
import { finderWith, searched, USED } from "../credentials/testing/finder.ts";
import { withScratchRepository } from "./repository.ts";
import { gitServer } from "./testing/server.ts";

const answering = (status, headers?) => (_request, response) =>
  void response.writeHead(status, headers).end();
const forbiddingPush = ({ url }, response) => {
  if (url.includes("git-receive-pack")) response.writeHead(403).end();
};
const toSignInPage = ({ url }, response) => {
  if (url.startsWith("/_signin")) response.writeHead(203, { "content-type": "text/html" }).end("<html>");
  else response.writeHead(302, { location: "/_signin" }).end();
};

async function failureOf(intercept, password) {
  const server = await gitServer({ intercept, password: "right-horse" });
  const { url: repoURL } = await server.createRepository("repo", { a: "1" });
  const findCredential = finderWith("git", password && { repoURL, username: server.username, password });
  const access = { ...server.access, findCredential, scratchDir: scratchDir() };
  const pushing = withScratchRepository({ repoURL }, access, async (repository) => {
    await repository.git(["push", "origin", `${await repository.fetchBranch("main")}:refs/heads/new`]);
  });
  return (await pushing.catch((error) => error)).message;
}

test.concurrent.each([
  ["401", undefined, "wrong-horse"],
  ["403", answering(403), "wrong-horse"],
  ["404 for a private repository", answering(404), "wrong-horse"],
  ["its sign-in page", toSignInPage, "wrong-horse"],
  ["403 to a push alone", forbiddingPush, "right-horse"],
])("when a host answers %s, the error names the Secret or the search", async (_name, intercept, password) => {
  const [wrong, missing] = await Promise.all([
    failureOf(intercept, password),
    failureOf(intercept, undefined),
  ]);
  expect(wrong).toContain(USED);
  expect(wrong).not.toContain("horse");
  expect(missing).toContain(searched("git"));
});

test("a host that is down says nothing about the credential", async () => {
  const message = await failureOf(answering(500), "right-horse");
  expect(message).toContain("500");
  expect(message).not.toContain("credential");
});
