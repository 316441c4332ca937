import type { Steps } from "../step.ts";
import { gitClear } from "./clear.ts";
import { gitClone } from "./clone.ts";
import { gitCommit } from "./commit.ts";
import { githubPush } from "./github-push.ts";
import { gitPush } from "./push.ts";
import { gitTag } from "./tag.ts";

export const GIT_STEPS: Steps = {
  "git-clear": gitClear,
  "git-clone": gitClone,
  "git-commit": gitCommit,
  "git-push": gitPush,
  "git-tag": gitTag,
  "github-push": githubPush,
};
