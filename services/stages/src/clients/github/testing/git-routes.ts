import { run } from "@slipway/programs";
import { errorReply } from "../../hosting/testing/host-stand-in.ts";

const APP = { name: "shop[bot]", email: "bot@example.com" };

/** GitHub's routes for git's own objects. The commits that GitHub would sign are listed in `repository.verified`. */
export const GIT_ROUTES = {
  "POST /repos/{owner}/{repo}/git/commits": async ({ repository, body }) => {
    const { message, tree, parents = [], author = APP, committer = author } = body;
    const person = (role, { name, email, date }) => ({
      [`GIT_${role}_NAME`]: name,
      [`GIT_${role}_EMAIL`]: email,
      [`GIT_${role}_DATE`]: date,
    });
    const env = {
      GIT_DIR: repository.git.dir,
      ...person("AUTHOR", author),
      ...person("COMMITTER", committer),
    };
    const args = ["commit-tree", ...parents.flatMap((parent) => ["-p", parent]), tree];
    const sha = (await run("git", args, { env, input: message })).trim();
    if (author === APP && committer === APP) repository.verified = [...(repository.verified ?? []), sha];
    return { status: 201, body: { sha } };
  },

  "POST /repos/{owner}/{repo}/git/refs": async ({ repository: { git }, body: { ref, sha } }) => {
    if (await git.head(ref)) return errorReply(422, "Reference already exists");
    await git.git(["update-ref", ref, sha]);
    return { status: 201, body: { ref, object: { sha } } };
  },

  "PATCH /repos/{owner}/{repo}/git/refs/{ref}": async ({ repository, path, body: { sha, force } }) => {
    const ref = `refs/${path.ref}`;
    if (!(await repository.git.head(ref))) return errorReply(422, "Reference does not exist");
    if (!force && (await repository.commitsIn(`${sha}..${ref}`)) > 0)
      return errorReply(422, "Update is not a fast forward");
    await repository.git.git(["update-ref", ref, sha]);
    return { body: { ref, object: { sha } } };
  },
};
