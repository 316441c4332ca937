import { randomUUID } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { childSignal, FairQueue } from "@slipway/async";
import { type Access, loginHeaders, replyError } from "./access.ts";
import { READ_CHART_INDEX } from "./chart-index.ts";
import { RegistryClient } from "./client.ts";
import { callRegistry, MIB } from "./http.ts";

export interface IndexAccess extends Access {
  readonly project: string;
  readonly scratchDir: string;
}

const MAX_INDEX_BYTES = 128 * MIB;
const MAX_KEPT_BYTES = 8 * MIB;

/** Of indexes that are large, or compressed and so may be. */
const downloads = new FairQueue({ concurrency: 6, perTenant: 2 });

/** The tags of an `oci://` repository as versions: a tag cannot hold `+`, so Helm writes `_`. */
export async function ociChartVersions(repoURL: string, access: Access): Promise<string[]> {
  const tags = await new RegistryClient(repoURL.slice("oci://".length), access).tags();
  return tags.filter((tag) => /^\d/.test(tag)).map((tag) => tag.replaceAll("_", "+"));
}

export async function indexedChartVersions(
  repoURL: string,
  name: string,
  access: IndexAccess,
): Promise<string[]> {
  const url = new URL(repoURL);
  url.username = url.password = "";
  url.pathname = `${url.pathname.replace(/\/$/, "")}/index.yaml`;
  const file = join(access.scratchDir, `index-${randomUUID()}.yaml`);
  try {
    const versions = await access.offload(READ_CHART_INDEX, {
      index: await download(url, file, access),
      name,
    });
    if (versions === undefined)
      throw new Error(`the index.yaml of ${url.host} is not a chart repository's index`);
    return [...new Set(versions)];
  } finally {
    await rm(file, { force: true });
  }
}

/** A very large index waits for its worker in `file`, so that the main thread neither keeps nor copies it. */
async function download(url: URL, file: string, access: IndexAccess): Promise<Buffer | { file: string }> {
  const { insecureSkipTLSVerify, project, scratchDir } = access;
  const { signal, abort } = childSignal(access.signal);
  let place: Promise<() => void> | undefined;
  try {
    const reply = await callRegistry(url, {
      headers: loginHeaders(access),
      maxBytes: MAX_INDEX_BYTES,
      async beforeLargeReply() {
        await (place ??= downloads.enter(project, signal));
      },
      insecureSkipTLSVerify,
      signal,
    });
    if (reply.status !== 200) throw replyError(reply, access);
    if (reply.bytes.length <= MAX_KEPT_BYTES) return reply.bytes;
    await mkdir(scratchDir, { recursive: true, mode: 0o700 });
    await writeFile(file, reply.bytes, { mode: 0o600 });
    return { file };
  } finally {
    abort();
    const leave = await place?.catch(() => undefined);
    leave?.();
  }
}
