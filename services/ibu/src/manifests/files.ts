// Extra manifests cross the reboot as files, because the new stateroot's cluster need not have the ConfigMaps.
import { readdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { resolveInside, unlessAbsent } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { EXTRA_MANIFESTS } from "../host/records.ts";
import { inWaves, type Manifest, parseManifests } from "./parse.ts";

export async function exportManifests(
  host: Host,
  stateroot: string,
  manifests: readonly Manifest[],
): Promise<void> {
  await removeExported(host, stateroot);
  for (const [wave, group] of inWaves(manifests).entries())
    for (const [index, manifest] of group.entries())
      await host.writeVarFile(
        stateroot,
        `${EXTRA_MANIFESTS}/group${wave + 1}/${index + 1}.yaml`,
        JSON.stringify(manifest),
      );
}

/** Returns them in the order in which to apply them. */
export async function readExported(host: Host, stateroot: string): Promise<Manifest[]> {
  const dir = await directoryIn(host, stateroot);
  const names = (await unlessAbsent(readdir(dir, { recursive: true }))) ?? [];
  const files = names
    .filter((name) => name.endsWith(".yaml"))
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  const read = async (file: string): Promise<Manifest[]> =>
    parseManifests(await readFile(join(dir, file), "utf8"), file);
  return (await Promise.all(files.map(read))).flat();
}

export async function removeExported(host: Host, stateroot: string): Promise<void> {
  await host.removeVarPath(stateroot, EXTRA_MANIFESTS);
}

/** A seed image decides which links its /var has, so they are followed inside the stateroot only. */
function directoryIn(host: Host, stateroot: string): Promise<string> {
  return resolveInside(dirname(dirname(host.varPath(stateroot, "/var/opt"))), EXTRA_MANIFESTS);
}
