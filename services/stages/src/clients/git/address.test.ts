import { expect, test } from "@jest/globals";
import { parseAddress, resolveAddress } from "./address.ts";
import { branchRef } from "./refs.ts";

test.each([
  ["https://Git.Example:443/Org/Repo.git\n", "https://git.example/Org/Repo.git", "https://git.example"],
  ["https://token@git.example:8443/a b", "https://git.example:8443/a%20b", "https://git.example:8443"],
  ["git@git.example:org/repo.git", "git@git.example:org/repo.git", "ssh://git.example:22"],
  ["ssh://git@[::1]:2222/~/repo", "ssh://git@[::1]:2222/~/repo", "ssh://[::1]:2222"],
])("%j is %s, at %s", (repoURL, url, origin) => {
  expect(parseAddress(repoURL)).toMatchObject({ url, origin });
});

test.each([
  "",
  "/srv/repo",
  "../repo",
  "./a:b",
  "file:///srv/repo",
  "git://git.example/repo",
  "ext::command",
  "--upload-pack=command",
  "ssh://-oOption=x/repo",
  "git@-oOption=x:repo",
  "git@git.example:-repo",
  "https://git.example/a\nb",
  "https://git.example/a?token=hunter2",
  "https://me:hunter2@git.example/repo",
  "HTTPS://me:hunter2@git.example/repo",
])("%j is refused, and not quoted", (repoURL) => {
  expect(() => parseAddress(repoURL)).toThrow(/^a repository's URL must (?!.*hunter2)/);
});

test.each([
  ["https://git.example/org/repo.git", "../lib.git", "https://git.example/org/lib.git"],
  ["https://git.example/org/repo/", "./lib", "https://git.example/org/repo/lib"],
  ["https://git.example/repo", "../../../other.example/lib", "https://git.example/other.example/lib"],
  ["git@git.example:org/repo", "../../other/lib", "git@git.example:other/lib"],
  ["https://git.example/repo", "git@other.example:lib", "git@other.example:lib"],
])("from %s, the submodule %s is at %s", (parent, url, expected) => {
  expect(resolveAddress(parseAddress(parent), url).url).toBe(expected);
});

test.each(["stage/test", "v1.0+é", "a@b", "$(x)"])("%s is a branch's name", (name) => {
  expect(branchRef(name)).toBe(`refs/heads/${name}`);
});

test.each(["", "-f", "a b", "a\nb", "a:b", "a..b", "a*", "a^", "a@{1}", "a/", "a/.b", "a.lock", "HEAD"])(
  "%j is not",
  (name) => {
    expect(() => branchRef(name)).toThrow("is not a valid branch name");
  },
);
