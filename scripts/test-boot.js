// Runs test/boot: upgrades of a node that QEMU boots. It builds the node's OS into the cache, and then runs the tests
// in namespaces of their own, so that nothing reaches beyond loopback, and no guest outlives them.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, relative } from "node:path";
import { ensureBundled } from "./bundle.js";
import { root } from "./install.js";
import { installToolsOrSkip, jestCommand, skip } from "./suite.js";

/** From a program to the Debian package that has it. */
const PROGRAMS = {
  mmdebstrap: "mmdebstrap",
  sfdisk: "fdisk",
  mke2fs: "e2fsprogs",
  cpio: "cpio",
  ip: "iproute2",
};
const CONFINED = "--pdeathsig=KILL unshare --mount --pid --fork --kill-child --mount-proc".split(" ");

const os = join(root, "test/boot/os");
const cache = join(process.env["XDG_CACHE_HOME"] || join(homedir(), ".cache"), "slipway");
const PATH = `${process.env["PATH"]}:/usr/sbin:/sbin:${join(cache, "bin")}`;

if (process.platform !== "linux" || process.arch !== "x64") skip("boot", "they need Debian on amd64");
if (process.getuid?.() !== 0) skip("boot", "building the guest's OS needs root");
const missing = Object.entries(PROGRAMS).filter(
  ([program]) => !PATH.split(":").some((dir) => existsSync(join(dir, program))),
);
if (missing.length > 0) skip("boot", `they need Debian's ${missing.map(([, name]) => name).join(", ")}`);
await installToolsOrSkip("boot");

const packages = cached("packages", [join(os, "packages.sh")], `bash "$OS/packages.sh" result`);
const built = cached(
  "os",
  readdirSync(os, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name)),
  `cp -a "$1" tree && mkdir result
  bash "$OS/tree.sh" tree
  bash "$OS/commits.sh" tree "$PWD/result/repo"
  bash "$OS/disk.sh" result/repo result/disk.img qemu-system-x86_64`,
  packages,
);

await ensureBundled("image");
const scratch = mkdtempSync(join(tmpdir(), "slipway-boot-"));
// An API server does not advertise a loopback address, so the one that it is given is made local.
const network = "ip link set lo up && ip address add 10.244.0.1/32 dev lo";
const { status } = spawnSync(
  "setpriv",
  [...CONFINED, "--net", "sh", "-c", `${network} && "$@"`, "sh", ...jestCommand("boot")],
  {
    cwd: root,
    stdio: "inherit",
    env: {
      ...process.env,
      PATH,
      TMPDIR: scratch,
      TEST_PRIVATE_NETWORK: "1",
      TEST_CLI: await ensureBundled("slipway"),
      TEST_BOOT_OS: built,
    },
  },
);
if (process.env["TEST_KEEP"]) console.error(`The disks and logs are in ${scratch}`);
else rmSync(scratch, { recursive: true, force: true });
process.exit(status ?? 1);

/**
 * The directory `result` that a shell script leaves, which is built again only when one of the inputs has changed.
 * @type {(name: string, inputs: string[], script: string, ...args: string[]) => string}
 */
function cached(name, inputs, script, ...args) {
  const hash = createHash("sha256").update(script);
  for (const file of inputs.toSorted()) hash.update(relative(os, file)).update(readFileSync(file));
  const result = join(cache, "boot", `${name}-${hash.digest("hex").slice(0, 12)}`);
  if (existsSync(result)) return result;

  console.error(`Building the guest's ${name} in ${result}`);
  const work = join(cache, "boot", "building");
  rmSync(work, { recursive: true, force: true });
  mkdirSync(work, { recursive: true });
  const build = spawnSync("setpriv", [...CONFINED, "sh", "-ec", `umask 022; ${script}`, "sh", ...args], {
    cwd: work,
    stdio: "inherit",
    env: { ...process.env, PATH, OS: os },
  });
  if (build.status !== 0) throw new Error(`could not build the guest's ${name}; its files are in ${work}`);
  for (const stale of readdirSync(join(cache, "boot")).filter((each) => each.startsWith(`${name}-`)))
    rmSync(join(cache, "boot", stale), { recursive: true });
  renameSync(join(work, "result"), result);
  rmSync(work, { recursive: true });
  return result;
}
