import { expect, test } from "@jest/globals";
import { useServers } from "@slipway/http/testing/servers";
import { azureApiUrl } from "../azure-devops/repository.ts";
import { bitbucketApiUrl } from "../bitbucket/repository.ts";
import { connectToGitHub } from "../github/pull-requests.ts";
import { connectToGitLab } from "../gitlab/merge-requests.ts";
import { parseRepository, providerAt } from "./repository.ts";

const serve = useServers();

test.each([
  ["GitHub", connectToGitHub],
  ["GitLab", connectToGitLab],
])("a host that acts as %s and has no last page is asked for ten", async (_name, connect) => {
  const { url, requests } = await serve((response, request) => {
    const next = { link: `<${url}${request.url}>; rel="next"`, "x-next-page": requests.length + 1 };
    response.writeHead(200, { "content-type": "application/json", ...next }).end("[]");
  });
  const provider = await connect(parseRepository(`${url}/shop/config.git`), {
    token: "token",
    signal: new AbortController().signal,
  });
  expect(await provider.list({ source: "a", target: "b" })).toEqual([]);
  expect(requests).toHaveLength(10);
});

test.each([
  ["https://acme@dev.azure.com/acme/My%20App/_git/shop", "https://dev.azure.com/acme/My%20App"],
  ["https://dev.azure.com/acme/_git/shop", "https://dev.azure.com/acme/shop"],
  ["git@ssh.dev.azure.com:v3/acme/web/shop", "https://dev.azure.com/acme/web"],
  ["acme@vs-ssh.visualstudio.com:v3/acme/web/shop", "https://dev.azure.com/acme/web"],
  ["https://acme.visualstudio.com/web/_git/shop", "https://acme.visualstudio.com/web"],
  [
    "https://acme.visualstudio.com/DefaultCollection/_git/shop",
    "https://acme.visualstudio.com/DefaultCollection/shop",
  ],
  ["https://tfs.example/tfs/Main/web/_git/shop/", "https://tfs.example/tfs/Main/web"],
])("%s is in the Azure DevOps project %s", (repoURL, project) => {
  expect(azureApiUrl(parseRepository(repoURL))).toBe(`${project}/_apis/git/repositories/shop`);
});

test.each([
  ["https://ann@bitbucket.org/acme/shop.git", "https://api.bitbucket.org"],
  ["ssh://git@altssh.bitbucket.org:443/acme/shop.git", "https://api.bitbucket.org"],
  ["https://bitbucket.org.example/acme/shop", "https://bitbucket.org.example"],
])("the token for %s goes to %s", (repoURL, origin) => {
  expect(bitbucketApiUrl(parseRepository(repoURL))).toBe(`${origin}/2.0/repositories/acme/shop`);
});

test.each([
  ["gitlab-fans.visualstudio.com", "azure"],
  ["codeberg.org", "gitea"],
  ["forgejo.example", "gitea"],
  ["git.example", undefined],
])("%s is taken for %s", (hostname, provider) => {
  expect(providerAt(hostname)).toBe(provider);
});
