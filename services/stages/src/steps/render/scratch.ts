import { join } from "node:path";
import { run } from "@slipway/programs";
import { withGuardedProxy } from "../../clients/egress/proxy.ts";
import type { StepContext } from "../step.ts";
import { withTemporaryDir } from "../workspace/temporary.ts";

/** A private directory that lasts for one step, and is the home directory of its programs. */
export interface Scratch {
  readonly dir: string;
  run(program: "helm" | "kustomize", args: readonly string[]): Promise<string>;
}

export function withScratch<T>(
  { workspace, signal }: StepContext,
  use: (scratch: Scratch) => Promise<T>,
): Promise<T> {
  return withTemporaryDir(workspace, (dir) => {
    const env = {
      HOME: dir,
      TMPDIR: dir,
      KUBECONFIG: join(dir, "no-cluster"),
      HELM_PLUGINS: join(dir, "no-plugins"),
      HELM_REPOSITORY_CONFIG: join(dir, REPOSITORIES_FILE),
      HELM_REGISTRY_CONFIG: join(dir, REGISTRIES_FILE),
      // Remote bases are fetched beforehand. Should kustomize ever run git, that git can reach no repository.
      GIT_ALLOW_PROTOCOL: "none",
    };
    return use({
      dir,
      run: (program, args) =>
        withGuardedProxy(program, (proxy) =>
          run(program, args, { cwd: dir, env: { ...env, ...proxy }, signal }),
        ),
    });
  });
}

export const REPOSITORIES_FILE = "repositories.yaml";
export const REGISTRIES_FILE = "registries.json";
