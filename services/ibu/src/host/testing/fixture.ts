import { createHash, randomUUID } from "node:crypto";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, describe } from "@jest/globals";
import { run } from "@slipway/programs";
import { ensureTools, ToolUnavailableError } from "@slipway/sandbox";
import { createScratchHost, HOST_TOOLS, writeFiles } from "@slipway/sandbox/host";
import { startRegistry } from "@slipway/sandbox/servers/registry";
import { build } from "esbuild";
import { PREP_JOBS } from "../host.ts";
import { openHost } from "../open.ts";
import { hostConfigSchema, jobEnvironment } from "../settings.ts";

const tools = await ensureTools([...HOST_TOOLS, "docker-registry"]).catch((error) => {
  if (!(error instanceof ToolUnavailableError) || process.env.CI) throw error;
  return undefined;
});

const dir = mkdtempSync(join(tmpdir(), "slipway-host-"));
const hosts = [];
export const registry = tools && (await startRegistry());
const cli = join(dir, "app/cli.js");

await writeFiles(dir, { "app/package.json": '{"type":"module"}' });
await build({
  entryPoints: [fileURLToPath(new URL("cli.ts", import.meta.url))],
  outdir: join(dir, "app"),
  bundle: true,
  splitting: true,
  minify: true,
  platform: "node",
  format: "esm",
  banner: { js: 'import { createRequire as __r } from "node:module"; const require = __r(import.meta.url);' },
});

afterAll(async () => {
  await registry?.close();
  for (const host of hosts) await host.close();
  rmSync(dir, { recursive: true, force: true });
});

export function describeWithOstree(name, body, otherReason?: string) {
  const reason = tools ? otherReason : "ostree, skopeo or a registry could not be installed";
  // oxlint-disable-next-line jest/no-disabled-tests, jest/valid-describe-callback
  (reason ? describe.skip : describe)(reason ? `${name} (skipped: ${reason})` : name, body);
}

const seeds = new Map();

/** Builds each seed once for all the tests of a file. */
function once(key, build) {
  if (!seeds.has(key)) seeds.set(key, build());
  return seeds.get(key);
}

export function newFolder() {
  return mkdtempSync(join(dir, "folder-"));
}

/** A scratch host of its own, and the steps that the service would take on it. */
export async function newHostFixture(settings = {}, options = {}) {
  const scratch = await createScratchHost(newFolder(), options);
  hosts.push(scratch);
  const config = hostConfigSchema.parse({ ...scratch.config, ...settings });
  const host = openHost(config);
  const slipway = (args, env = {}, launcher = []) => {
    const [program, ...rest] = [...launcher, process.execPath, cli, ...args];
    return run(program, rest, { env: { PATH: scratch.path, ...jobEnvironment(config), ...env } });
  };
  const newImage = () => `${registry.host}/seeds/${randomUUID()}:latest`;
  const folder = async (files = {}) => {
    const made = newFolder();
    await writeFiles(made, files);
    return made;
  };
  const buildSeed = async (os, flags, to) => {
    const { repo, commit } = os.commit ? os : await scratch.commitOs(os);
    await slipway(["ibu", "seed", "build", "--repo", repo, "--commit", commit, "--to", to, ...flags]);
    return to;
  };

  const fixture = {
    scratch,
    config,
    host,
    slipway,
    folder,
    job: (name, env, launcher) => slipway(PREP_JOBS[name], env, launcher),
    seed: (os, ...flags) => buildSeed(os, flags, newImage()),
    /** A plain seed of version 2.0.0. Other tests use it too, so its tag must not be moved. */
    sharedSeed: () => once("shared", () => fixture.seed({ version: "2.0.0" })),

    /** A seed whose unpacked files `change` has edited. */
    async alteredSeed(os, change, labels = { "com.openshift.lifecycle-agent.seed_format_version": "4" }) {
      const [layout, files, image] = [await folder(), await folder(), newImage()];
      const original = await once(JSON.stringify(os), () => buildSeed(os, [], `oci:${newFolder()}`));
      cpSync(original.slice("oci:".length), layout, { recursive: true });
      const blob = ({ digest }) => join(layout, "blobs", ...digest.split(":"));
      const json = (file) => JSON.parse(readFileSync(file, "utf8"));
      const store = (descriptor, bytes) => {
        const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
        writeFileSync(blob({ digest }), bytes);
        return { ...descriptor, digest, size: Buffer.byteLength(bytes) };
      };
      const index = json(join(layout, "index.json"));
      const manifest = json(blob(index.manifests[0]));
      await run("tar", ["-xf", blob(manifest.layers[0]), "-C", files]);
      await change(files);
      await run("tar", ["-cf", join(layout, "layer"), "-C", files, "."]);

      const layer = store(
        { mediaType: "application/vnd.oci.image.layer.v1.tar" },
        readFileSync(join(layout, "layer")),
      );
      const details = {
        ...json(blob(manifest.config)),
        config: { Labels: labels },
        rootfs: { type: "layers", diff_ids: [layer.digest] },
      };
      const altered = {
        ...manifest,
        layers: [layer],
        config: store(manifest.config, JSON.stringify(details)),
      };
      index.manifests = [store(index.manifests[0], JSON.stringify(altered))];
      writeFileSync(join(layout, "index.json"), JSON.stringify(index));
      await run(join(scratch.dir, "bin/skopeo"), ["copy", `oci:${layout}`, `docker://${image}`]);
      return image;
    },

    begin: (version, image, more = {}) =>
      host.beginPrep({
        version,
        image,
        isOpenShift: false,
        hasBackups: false,
        diskThresholdPercent: undefined,
        autoRollback: { initMonitor: true, initMonitorTimeoutSeconds: 0, postRebootConfig: true },
        ...more,
      }),

    async prep(version, image, more = {}) {
      await fixture.begin(version, image, more);
      await fixture.job("stateroot");
    },

    /** What the Upgrade stage does on the host, and the reboot. */
    async pivot() {
      await host.preparePivot();
      await host.recordPivot();
      await host.pivot();
      return scratch.standInForReboot();
    },

    async rebootInto(stateroot) {
      await host.makeDefault(stateroot);
      return scratch.standInForReboot();
    },

    stateroots: () => readdirSync(join(scratch.sysroot, "ostree/deploy")).sort(),

    /** What must be as before after an abort. */
    async state() {
      const files = (path) =>
        readdirSync(path, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
      return {
        stateroots: fixture.stateroots(),
        deployments: (await host.deployments()).map(({ path }) => path),
        kernels: readdirSync(join(scratch.sysroot, "boot/ostree")),
        objects: files(join(scratch.repo, "objects")).length,
        state: files(host.varPath("demo", "/var")).map(({ name }) => name),
      };
    },
  };
  return fixture;
}
