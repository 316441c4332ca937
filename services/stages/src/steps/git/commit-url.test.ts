import { expect, test } from "@jest/globals";
import { commitUrl } from "./commit-url.ts";

test.each([
  ["git@github.example:org/repo.git", undefined, "https://github.example/org/repo/commit/abc"],
  ["https://bitbucket.example/org/repo/", undefined, "https://bitbucket.example/org/repo/commits/abc"],
  ["https://git.example/a/b/c.git", "gitlab", "https://git.example/a/b/c/-/commit/abc"],
  ["https://git.example/org/repo", undefined, undefined],
  ["git@ssh.dev.azure.com:v3/org/app/repo", undefined, "https://dev.azure.com/org/app/_git/repo/commit/abc"],
])("a commit of %s, with provider %s, is shown at %s", (repoURL, provider, expected) => {
  expect(commitUrl(repoURL, "abc", provider).commitURL).toBe(expected);
});
