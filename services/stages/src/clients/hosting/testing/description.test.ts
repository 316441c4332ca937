import { expect, test } from "@jest/globals";
import azure from "../../azure-devops/testing/description.json" with { type: "json" };
import bitbucket from "../../bitbucket/testing/description.json" with { type: "json" };
import github from "../../github/testing/description.json" with { type: "json" };
import { checkerFor } from "./description.ts";

const path = { owner: "acme", repo: "shop" };
const create = { route: "POST /repos/{owner}/{repo}/pulls", path, query: {} };
const list = { route: "GET /repos/{owner}/{repo}/pulls", path };

test.each([
  [{ ...create, body: { head: "a" } }, "required property 'base'"],
  [{ ...create, body: { head: "a", base: "b", title: 1 } }, "body/title must be string"],
  [{ ...create, body: { head: "a", base: "b", labels: [] } }, "additional properties"],
  [{ ...list, query: { state: "merged" } }, "query/state must be equal to one of"],
  [{ ...list, query: { per_page: "many" } }, "must be integer"],
])("GitHub's description rules out %j", (call, why) => {
  expect(checkerFor(github)(call)).toEqual([expect.stringContaining(why)]);
});

const complete = {
  route: "PATCH /{organization}/{project}/_apis/git/repositories/{repositoryId}/pullrequests/{pullRequestId}",
  path: { organization: "acme", project: "web", repositoryId: "shop", pullRequestId: "1" },
  query: { "api-version": "7.1" },
};
const merge = {
  route: "POST /repositories/{workspace}/{repo_slug}/pullrequests/{pull_request_id}/merge",
  path: { workspace: "acme", repo_slug: "shop", pull_request_id: "1" },
};

test.each([
  ["required property 'api-version'", azure, { ...complete, query: {} }],
  [
    "mergeStrategy must be equal",
    azure,
    { ...complete, body: { completionOptions: { mergeStrategy: "merge" } } },
  ],
  ["reply/status must be equal", azure, { ...complete, reply: { status: "open" } }],
  ["merge_strategy must be equal", bitbucket, { ...merge, body: { merge_strategy: "merge" } }],
  ["reply/source must NOT have additional", bitbucket, { ...merge, reply: { source: { sha: "a" } } }],
])("another vendor's description says: %s", (why, description, call) => {
  expect(checkerFor(description)(call)).toEqual([expect.stringContaining(why)]);
});
