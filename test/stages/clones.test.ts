import { expect, test } from "@jest/globals";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { createProject, describeWithSandbox, shared } from "../support/index.ts";
import { createFreight, createStage, promote, running } from "../support/stages.ts";

describeWithSandbox("a Promotion's clone", () => {
  test("is used again by its own Project, and by no other", async () => {
    let posts = 0;
    const git = await startGitServer({
      anonymous: true,
      intercept: ({ method }) => void (posts += Number(method === "POST")),
    });
    const { url: repoURL } = await git.createRepository("config", { a: "1" });
    const clone = { uses: "git-clone", config: { repoURL, checkout: [{ path: "src", branch: "main" }] } };
    const [shop, bank] = await Promise.all([createProject(shared), createProject(shared)]);
    await Promise.all([shop, bank].map((each) => createStage(each, "test", undefined, running(clone))));

    /** One POST lists the refs, and a second fetches objects. */
    async function postsFor(project, tag) {
      posts = 0;
      await promote(project, `to-${tag}`, "test", await createFreight(project, tag));
      return posts;
    }
    expect([await postsFor(shop, "1"), await postsFor(bank, "1"), await postsFor(shop, "2")]).toEqual([
      2, 2, 1,
    ]);
    await git.close();
  });
});
