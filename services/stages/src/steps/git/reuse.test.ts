// What git-clone does with the clone that an earlier Promotion has left.
import { randomUUID } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { CloneCache } from "../../clients/git/clone-cache.ts";
import { gitServer } from "../../clients/git/testing/server.ts";
import { scratchDir } from "../../model/testing/scratch-dir.ts";
import { BorrowedClones } from "../../reconcilers/promotions/borrowed-clones.ts";
import { attempt, subjects } from "./testing/promotion.ts";

/** A repository, and a cache with the clone of a Promotion that did `work`. */
async function afterPromotion(work = async (_promotion, _repository) => {}, ...cloneArgs) {
  const state = { posts: [], isRevoked: false };
  const server = await gitServer({
    intercept(request, response) {
      if (state.isRevoked) response.writeHead(403).end();
      else if (request.method === "POST" && request.headers.authorization)
        state.posts.push(request.url.split("/").at(-1));
    },
  });
  const repository = await server.createRepository("shop", { top: "1", "apps/a": "1", "docs/a": "1" });
  const root = join(scratchDir(), "clones");
  const cache = new CloneCache(root, 10);
  async function next(context = {}) {
    const earlierClones = new BorrowedClones(cache, "shop", { bytes: 0, unexplained: 0 });
    return { ...(await attempt(server, { uid: randomUUID(), earlierClones, ...context })), earlierClones };
  }
  const first = await next();
  await first.clone(repository, ...cloneArgs);
  await work(first, repository);
  await first.earlierClones.giveBack();
  state.posts = [];
  return { repository, root, state, next };
}

test.concurrent("the next Promotion only lists the refs, and pushes", async () => {
  const { repository, state, next } = await afterPromotion(async ({ commit, push }) => {
    await commit({ top: "2" });
    await push();
  });
  const { clone, commit, push, files } = await next();
  await clone(repository, { branch: "main" });
  expect(files().top).toBe("2");
  await commit({ top: "3" }, { message: "Again" });
  await push();
  expect(state.posts).toEqual(["git-upload-pack", "git-receive-pack"]);
  expect(await subjects(repository)).toEqual(["Again", "Promote", "Start"]);
});

test.concurrent("a force-push is seen at once, and the commit that it dropped is gone", async () => {
  let dropped;
  const { repository, next } = await afterPromotion(async ({ commit, push }) => {
    await commit({ top: "dropped" });
    dropped = (await push()).output.commit;
  });
  await repository.git(["update-ref", "refs/heads/main", "main^"]);
  const second = await next();
  await second.clone(repository);
  expect(second.files().top).toBe("1");
  await second.earlierClones.giveBack();
  await expect((await next()).clone(repository, { commit: dropped.slice(0, 12) })).rejects.toThrow(
    "has no commit",
  );
});

test.concurrent.each([
  ["a tag that was never pushed", { tag: "local" }, 'has no tag "local"'],
  ["a branch that the server has deleted", { branch: "old" }, 'has no branch "old"'],
])("%s is gone", async (_name, checkout, message) => {
  const { repository, next } = await afterPromotion(async ({ run }, own) => {
    await own.commit({ top: "old" }, { branch: "old" });
    await run("push", { path: "out", targetBranch: "old", force: true });
    await run("tag", { path: "out", tag: "local" });
    await own.git(["update-ref", "-d", "refs/heads/old"]);
  });
  await expect((await next()).clone(repository, checkout)).rejects.toThrow(message);
});

test.concurrent("access that was revoked fails the step, and leaves no files", async () => {
  const { repository, root, state, next } = await afterPromotion();
  state.isRevoked = true;
  const { clone, files } = await next();
  await expect(clone(repository)).rejects.toThrow("403");
  expect([files(""), readdirSync(root)]).toEqual([{}, []]);
});

test.concurrent("another credential does not get the clone", async () => {
  const { repository, root, next } = await afterPromotion();
  const findCredential = async () => ({ kind: "password", username: "slipway", password: "wrong" });
  await expect((await next({ findCredential })).clone(repository)).rejects.toThrow("git fetch failed");
  expect(readdirSync(root)).toHaveLength(1);
});

test.concurrent("a damaged clone is replaced", async () => {
  const { repository, root, next } = await afterPromotion();
  rmSync(join(root, readdirSync(root)[0], "objects"), { recursive: true });
  const { clone, files } = await next();
  await clone(repository);
  expect(files().top).toBe("1");
});

test.concurrent("a sparse, blobless checkout leaves nothing that narrows the next", async () => {
  const { repository, root, next } = await afterPromotion(
    undefined,
    { sparse: ["apps"] },
    { blobless: true },
  );
  const { clone, files } = await next();
  await clone(repository, {}, { blobless: true });
  expect([Object.keys(files()).sort(), readdirSync(root)]).toEqual([["apps/a", "docs/a", "top"], []]);
});
