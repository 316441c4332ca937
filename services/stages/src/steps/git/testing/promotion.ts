import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { scratchWorkspace } from "../../workspace/testing/scratch.ts";
import { runStep } from "../../testing/run-step.ts";
import { GIT_STEPS } from "../index.ts";

/** One attempt at a Promotion, in a new workspace. Another with the same `uid` is that Promotion starting over. */
export async function attempt(server, { uid = "uid-1", ...context } = {}) {
  const workspace = await scratchWorkspace();
  const promotion = { metadata: { namespace: "shop", name: "test.01", uid }, spec: { stage: "test" } };
  const shared = {
    ...server.access,
    workspace,
    promotion,
    cluster: { get: async () => undefined },
    ...context,
  };

  /** `as` is the step's alias. */
  const run = async (uses, config, as = uses) =>
    runStep(GIT_STEPS[uses] ?? GIT_STEPS[`git-${uses}`], config, { ...shared, alias: as });

  function write(files) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(workspace.root, "out", path)), { recursive: true });
      writeFileSync(join(workspace.root, "out", path), content);
    }
  }

  return {
    workspace,
    run,
    write,
    /** Checks out to `out`, where the other functions work. */
    clone: ({ url }, checkout = {}, config = {}) =>
      run("clone", { repoURL: url, checkout: [{ path: "out", ...checkout }], ...config }),
    commit: (files, config = { message: "Promote" }, as = "commit") => {
      write(files);
      return run("commit", { path: "out", ...config }, as);
    },
    push: (config = {}) => run("push", { path: "out", ...config }),
    files: (dir = "out") => filesIn(join(workspace.root, dir)),
  };
}

export function filesIn(dir) {
  const paths = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(dir, path), readFileSync(path, "utf8")]));
}

export async function subjects(repository, ref = "main") {
  return (await repository.log(ref)).map(({ message }) => message.split("\n")[0]);
}
