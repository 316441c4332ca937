import { expect, test } from "@jest/globals";
import { repositoryAt } from "../hosting/repository.ts";
import { onGitHub } from "./repository.ts";

test.each([
  ["https://github.com/acme/shop", "https://api.github.com"],
  [" https://ann:pw@WWW.GitHub.com/acme/shop.git/\n", "https://api.github.com"],
  ["git@github.com:acme/shop.git", "https://api.github.com"],
  ["ssh://git@ssh.github.com:443/acme/shop", "https://api.github.com"],
  ["https://corp.ghe.com/acme/shop", "https://api.corp.ghe.com"],
  ["https://github.com.example.com:8443/acme/shop", "https://github.com.example.com:8443/api/v3"],
  ["ssh://git@git.example.com:2222/acme/shop", "https://git.example.com/api/v3"],
  ["http://127.0.0.1:8080/acme/shop", "http://127.0.0.1:8080/api/v3"],
])("the API of %j is at %s", (repoURL, baseUrl) => {
  expect(onGitHub(repositoryAt(repoURL))).toEqual({ baseUrl, owner: "acme", repo: "shop" });
});
