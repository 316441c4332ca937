// Container images made without Docker: one uncompressed layer each, in an OCI archive.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export interface ImageSpec {
  name: string;
  entrypoint: string[];
  /** From the path in the image to the one here. A program brings its libraries. */
  programs: Record<string, string>;
  files?: Record<string, string>;
}

export function buildImage(dir: string, { name, entrypoint, programs, files = {} }: ImageSpec) {
  const [rootfs, layout] = [join(dir, "rootfs"), join(dir, "layout")];
  const libraries = Object.values(programs).flatMap(
    (program) => spawnSync("ldd", [program], { encoding: "utf8" }).stdout.match(/\/\S+(?= \(0x)/g) ?? [],
  );
  const copies = [...Object.entries({ ...programs, ...files }), ...libraries.map((file) => [file, file])];
  for (const [inside, here] of copies) {
    mkdirSync(dirname(join(rootfs, inside)), { recursive: true });
    cpSync(realpathSync(here), join(rootfs, inside), { recursive: true });
  }

  const blobs = join(layout, "blobs/sha256");
  mkdirSync(blobs, { recursive: true });
  function blob(type: string, write: (file: string) => void) {
    const file = join(blobs, "next");
    write(file);
    const bytes = readFileSync(file);
    const digest = createHash("sha256").update(bytes).digest("hex");
    renameSync(file, join(blobs, digest));
    return { mediaType: `application/vnd.oci.image.${type}`, digest: `sha256:${digest}`, size: bytes.length };
  }
  const json = (value: object) => (file: string) => writeFileSync(file, JSON.stringify(value));

  const layer = blob("layer.v1.tar", (file) =>
    execFileSync("tar", ["-cf", file, "--mode=a+rX", "-C", rootfs, "."]),
  );
  const config = blob(
    "config.v1+json",
    json({
      os: "linux",
      architecture: process.arch === "x64" ? "amd64" : process.arch,
      config: { Entrypoint: entrypoint, User: "1000:1000", Env: [`PATH=${PATH}`] },
      rootfs: { type: "layers", diff_ids: [layer.digest] },
    }),
  );
  const manifest = blob("manifest.v1+json", json({ schemaVersion: 2, config, layers: [layer] }));
  const annotations = { "io.containerd.image.name": name };
  json({ schemaVersion: 2, manifests: [{ ...manifest, annotations }] })(join(layout, "index.json"));
  json({ imageLayoutVersion: "1.0.0" })(join(layout, "oci-layout"));

  const archive = join(dir, "image.tar");
  execFileSync("tar", ["-cf", archive, "-C", layout, "oci-layout", "index.json", "blobs"]);
  for (const used of [rootfs, layout]) rmSync(used, { recursive: true });
  return archive;
}
