import { readdirSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { scratchDir } from "../../steps/workspace/testing/scratch.ts";
import { compareBranches } from "./remote.ts";
import { gitServer } from "./testing/server.ts";

const server = await gitServer();
const repository = await server.createRepository("compared", { a: "1" });
await repository.commit(
  { a: "2" },
  { branch: "changed", from: "main", message: "Two\n\nWhy\n\nSlipway-Promotion: x" },
);
await repository.commit({}, { branch: "behind", from: "main" });
await repository.commit({ b: "1" }, { branch: "squashed", from: "main" });
await repository.commit({ c: "1" }, { branch: "unrelated" });
await repository.commit({ b: "1" }, { message: "Squash" });

function compare(sourceBranch, dir = scratchDir()) {
  const branches = { repoURL: repository.url, sourceBranch, targetBranch: "main" };
  return compareBranches(branches, { ...server.access, scratchDir: dir });
}

test("gives both heads and the source's own message, and leaves nothing behind", async () => {
  const dir = scratchDir();
  expect(await compare("changed", dir)).toEqual({
    sourceHead: await repository.head("changed"),
    targetHead: await repository.head("main"),
    differs: true,
    message: "Two\n\nWhy",
  });
  expect(readdirSync(dir)).toEqual([]);
});

test.each([
  ["behind", false],
  ["squashed", false],
  ["unrelated", true],
])("a branch that is %s differs: %s", async (branch, differs) => {
  expect(await compare(branch)).toMatchObject({ differs });
});

test("names a missing branch", async () => {
  await expect(compare("gone")).rejects.toThrow('has no branch "gone"');
});
