import { expect, test } from "@jest/globals";
import { useServers } from "@slipway/http/testing/servers";
import { connectToGitHub } from "../github/pull-requests.ts";
import { connectToGitLab } from "../gitlab/merge-requests.ts";
import { parseRepository } from "./repository.ts";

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
