import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { run } from "@slipway/programs";
import { linesOf } from "../host/files.ts";
import { versionError } from "../platform/checks.ts";
import { versionIn } from "../platform/generic.ts";
import { KEEP_ATTRIBUTES } from "./archive.ts";
import { FORMAT_LABEL, FORMAT_VERSION, INFO_LABEL, type SeedInfo } from "./format.ts";
import { authOptions, registryName } from "./image.ts";

const OCI = "application/vnd.oci.image";

export interface SeedOptions {
  readonly repo: string;
  /** A checksum or a ref. */
  readonly commit: string;
  /** `oci:DIR[:TAG]`, or an image in a registry. */
  readonly to: string;
  readonly seedVersion?: string;
  readonly os?: string;
  readonly var?: string;
  readonly etc?: string;
  readonly delete?: readonly string[];
  readonly karg?: readonly string[];
  /** A file with one image a line. */
  readonly precache?: string;
  readonly arch?: string;
  readonly fips?: boolean;
  readonly proxy?: boolean;
  readonly authfile?: string;
  readonly insecure?: boolean;
}

/** Returns the image's digest. */
export async function buildSeed(options: SeedOptions): Promise<string> {
  const work = await mkdtemp(join(tmpdir(), "slipway-seed-"));
  try {
    const [files, layout, digestFile] = [join(work, "files"), join(work, "layout"), join(work, "digest")];
    const info = await writeSeedFiles(options, files, work);
    await writeLayout(files, layout, info, options.arch);

    const destination = options.to.startsWith("oci:") ? options.to : `docker://${registryName(options.to)}`;
    const flags = [
      ...authOptions(options.authfile),
      ...(options.insecure ? ["--dest-tls-verify=false"] : []),
    ];
    // The signature policy is skipped, because the source is the image that was just built.
    await run(
      "skopeo",
      [
        "--insecure-policy",
        "copy",
        "--quiet",
        `--digestfile=${digestFile}`,
        ...flags,
        `oci:${layout}`,
        destination,
      ],
      {
        env: loginEnvironment(),
      },
    );
    return (await readFile(digestFile, "utf8")).trim();
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

/** Where skopeo finds the user's own logins and registries. */
function loginEnvironment(): Record<string, string | undefined> {
  const names = /^(HOME|XDG_\w+|REGISTRY_AUTH_FILE|DOCKER_CONFIG)$/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name)));
}

async function writeSeedFiles(options: SeedOptions, files: string, work: string): Promise<SeedInfo> {
  const source = resolve(options.repo);
  const commit = (await run("ostree", ["rev-parse", `--repo=${source}`, "--", options.commit])).trim();
  const version =
    options.seedVersion ??
    versionIn(await run("ostree", ["cat", `--repo=${source}`, commit, "/usr/lib/os-release"]));
  if (version === undefined)
    throw new Error("the commit's os-release has no VERSION_ID; give --seed-version");
  const error = versionError(version, "0.0.0-0");
  if (error !== undefined) throw new Error(`${error}; give another with --seed-version`);

  const info = {
    seed_cluster_ocp_version: version,
    has_proxy: options.proxy ?? false,
    has_fips: options.fips ?? false,
  };
  const images = options.precache === undefined ? [] : linesOf(await readFile(options.precache, "utf8"));
  const texts = {
    "manifest.json": JSON.stringify(info),
    "rpm-ostree.json": JSON.stringify({
      deployments: [{ id: `${options.os ?? "seed"}-${commit}.0`, booted: true }],
    }),
    [`ostree-${commit}.0.origin`]: `[origin]\nrefspec=${commit}\n`,
    "mco-currentconfig.json": JSON.stringify({
      spec: { kernelArguments: options.karg ?? [], fips: info.has_fips },
    }),
    "etc.deletions": (options.delete ?? []).map((path) => `${path}\n`).join(""),
    "containers.list": images.map((image) => `${image}\n`).join(""),
  };
  await mkdir(files);
  for (const [name, text] of Object.entries(texts)) await writeFile(join(files, name), text);

  // An archive repository holds owners and labels as data, so making one needs no root.
  const repo = join(work, "repo");
  await run("ostree", ["init", `--repo=${repo}`, "--mode=archive"]);
  await run("ostree", ["pull-local", `--repo=${repo}`, "--disable-fsync", source, commit]);
  await run("tar", ["-czf", join(files, "ostree.tgz"), "-C", repo, "."]);

  const [seedData, empty] = [join(work, "var/seed_data"), join(work, "empty")];
  for (const dir of [seedData, empty]) await mkdir(dir, { recursive: true, mode: 0o755 });
  await writeFile(join(seedData, "manifest.json"), texts["manifest.json"]);
  await packAs("var", join(files, "var.tgz"), options.var ?? empty, ["-C", work, "var/seed_data"]);
  await packAs("etc", join(files, "etc.tgz"), options.etc ?? empty, []);
  return info;
}

/** Packs what is in `dir`. The folder's own entry is left out, so that its mode does not become that of /etc. */
async function packAs(top: string, archive: string, dir: string, more: readonly string[]): Promise<void> {
  const names = (await readdir(dir)).sort().map((name) => `./${name}\0`);
  const prefix = `--transform=s,^\\./,${top}/,S`;
  const sources = ["-C", resolve(dir), "--null", "--files-from=-", ...more];
  await run("tar", ["-czf", archive, "--sparse", ...KEEP_ATTRIBUTES, prefix, ...sources], {
    input: names.join(""),
  });
}

async function writeLayout(
  files: string,
  layout: string,
  info: SeedInfo,
  arch: string | undefined,
): Promise<void> {
  await mkdir(join(layout, "blobs/sha256"), { recursive: true });
  const draft = join(layout, "draft");
  const keepDraft = async (
    mediaType: string,
  ): Promise<{ mediaType: string; digest: string; size: number }> => {
    const hash = createHash("sha256");
    for await (const chunk of createReadStream(draft)) hash.update(chunk as Buffer);
    const [hex, { size }] = [hash.digest("hex"), await stat(draft)];
    await rename(draft, join(layout, "blobs/sha256", hex));
    return { mediaType, digest: `sha256:${hex}`, size };
  };

  await run("tar", ["-cf", draft, "--owner=0", "--group=0", "-C", files, "."]);
  const layer = await keepDraft(`${OCI}.layer.v1.tar`);
  const image = {
    os: "linux",
    architecture: arch ?? (process.arch === "x64" ? "amd64" : process.arch),
    config: { Labels: { [FORMAT_LABEL]: FORMAT_VERSION, [INFO_LABEL]: JSON.stringify(info) } },
    rootfs: { type: "layers", diff_ids: [layer.digest] },
  };
  await writeFile(draft, JSON.stringify(image));
  const config = await keepDraft(`${OCI}.config.v1+json`);
  const mediaType = `${OCI}.manifest.v1+json`;
  await writeFile(draft, JSON.stringify({ schemaVersion: 2, mediaType, config, layers: [layer] }));
  const manifests = [await keepDraft(mediaType)];
  await writeFile(join(layout, "index.json"), JSON.stringify({ schemaVersion: 2, manifests }));
  await writeFile(join(layout, "oci-layout"), JSON.stringify({ imageLayoutVersion: "1.0.0" }));
}
