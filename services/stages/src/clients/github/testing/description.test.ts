import { expect, test } from "@jest/globals";
import { violationsOf } from "./description.ts";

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
  expect(violationsOf(call)).toEqual([expect.stringContaining(why)]);
});
