import { expect, test } from "@jest/globals";
import { unsupportedProvider } from "./choose-provider.ts";

test.each([
  { repoURL: "https://github.com/acme/bitbucket" },
  { repoURL: "git@gitlab.example.com:a/b/c.git" },
  { repoURL: "https://acme.ghe.com/a/b" },
  { repoURL: "https://gitea.example.com/a/b", provider: "github" },
  { repoURL: "https://bitbucket.org/a/b", provider: "${{ vars.provider }}" },
  { repoURL: "${{ vars.repoURL }}" },
  { repoURL: "https://git${{ vars.host }}/a/b" },
  { repoURL: "${{ vars.repoURL }}", provider: "gitea" },
  { repoURL: "https://bitbucket.org/${{ vars.path }}" },
  { repoURL: "git@ssh.dev.azure.com:v3/a/b/c" },
  {},
])("%j may run", (config) => {
  expect(unsupportedProvider(config)).toBeUndefined();
});

test.each([
  [{ repoURL: "${{ vars.repoURL }}", provider: "gogs" }, 'the provider "gogs" is not one of github,'],
  [{ repoURL: "https://github.com/a/b", provider: "constructor" }, '"constructor" is not one of'],
  [{ repoURL: "https://bitbucket.example.com/${{ vars.path }}" }, "Bitbucket Data Center"],
  [{ repoURL: "https://ann:pw@git.example.com/github/b" }, 'on git.example.com need "provider"'],
])("%j is refused", (config, why) => {
  expect(unsupportedProvider(config)).toContain(why);
});
