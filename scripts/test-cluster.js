// Runs test/cluster on the cluster that TEST_CONTEXT names, or else on a real node made for it, which lives in
// namespaces and cgroups of its own, and is gone when the tests end.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ensureBundled } from "./bundle.js";
import { root } from "./install.js";
import { installToolsOrSkip, jestCommand, skip } from "./suite.js";

const UNSHARE =
  "--net --mount --propagation=private --pid --fork --kill-child --mount-proc --uts --ipc --cgroup";
/** Joins the cgroups that are given before `--`, and becomes the command after it. */
const JOIN = 'while [ "$1" != -- ]; do echo $$ > "$1/cgroup.procs" || exit; shift; done; shift; exec "$@"';

const cli = await ensureBundled("slipway");
await ensureBundled("image");
process.exit(
  process.env["TEST_CONTEXT"] ? await run(jestCommand("cluster"), process.env) : await onOwnNode(),
);

/** @returns {Promise<number>} */
async function onOwnNode() {
  if (process.getuid?.() !== 0)
    skip("cluster", "a real node needs root. Set TEST_CONTEXT to use a cluster of yours");
  const hierarchies = ownCgroups();
  if (!hierarchies.some(({ controllers }) => controllers === "memory"))
    skip(
      "cluster",
      "the node is set up for cgroup v1, and this machine has v2. Set TEST_CONTEXT to use a cluster of yours",
    );
  await installToolsOrSkip("cluster");

  const scratch = mkdtempSync(join(tmpdir(), "slipway-node-"));
  const cgroups = hierarchies.map(({ dir }) => join(dir, basename(scratch)));
  const { PATH, CI, XDG_CACHE_HOME } = process.env;
  const env = {
    PATH: `${PATH}:/usr/sbin:/sbin`,
    HOME: homedir(),
    CI,
    XDG_CACHE_HOME,
    TEST_NODE_DIR: scratch,
    TEST_CGROUPS: hierarchies.map(({ controllers }) => controllers).join(" "),
  };
  try {
    cgroups.forEach(makeCgroup);
    const isolated = ["unshare", ...UNSHARE.split(" "), "bash", "test/cluster/node/isolate.sh"];
    return await run(["sh", "-c", JOIN, "sh", ...cgroups, "--", ...isolated, ...jestCommand("cluster")], env);
  } finally {
    for (const dir of cgroups) await removeCgroup(dir);
    if (process.env["TEST_KEEP"]) console.error(`The node's files are in ${scratch}`);
    else rmSync(scratch, { recursive: true, force: true });
  }
}

/** @type {(command: string[], env: NodeJS.ProcessEnv) => Promise<number>} */
async function run([program = "", ...args], env) {
  const child = spawn(program, args, { cwd: root, stdio: "inherit", env: { ...env, TEST_CLI: cli } });
  // The first process of a PID namespace ignores any gentler signal.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill("SIGKILL"));
  await once(child, "exit");
  return child.exitCode ?? 1;
}

/** @returns {{ controllers: string, dir: string }[]} This process's cgroup in each v1 hierarchy. */
function ownCgroups() {
  return [...readFileSync("/proc/self/cgroup", "utf8").matchAll(/^\d+:([^:\n]+):(.*)$/gm)]
    .map(([, controllers = "", path = ""]) => ({
      controllers,
      dir: join("/sys/fs/cgroup", controllers.replace("name=", ""), path),
    }))
    .filter(({ dir }) => existsSync(dir));
}

/** @type {(dir: string) => void} */
function makeCgroup(dir) {
  mkdirSync(dir);
  // A cpuset takes no process until it has both.
  for (const file of ["cpuset.cpus", "cpuset.mems"].filter((each) => existsSync(join(dir, each))))
    writeFileSync(join(dir, file), readFileSync(join(dir, "..", file)));
}

/** @type {(dir: string) => Promise<void>} */
async function removeCgroup(dir) {
  if (!existsSync(dir)) return;
  for (const entry of readdirSync(dir, { withFileTypes: true }))
    if (entry.isDirectory()) await removeCgroup(join(dir, entry.name));
  // The kernel may still be ending its processes.
  while (readFileSync(join(dir, "tasks"), "utf8") !== "") await sleep(20);
  rmdirSync(dir);
}
