import { type Access, loginHeaders, replyError } from "./access.ts";
import { READ_CHART_INDEX } from "./chart-index.ts";
import { RegistryClient } from "./client.ts";
import { callRegistry, MIB } from "./http.ts";

const MAX_INDEX_BYTES = 128 * MIB;

/** The tags of an `oci://` repository as versions: a tag cannot hold `+`, so Helm writes `_`. */
export async function ociChartVersions(repoURL: string, access: Access): Promise<string[]> {
  const tags = await new RegistryClient(repoURL.slice("oci://".length), access).tags();
  return tags.filter((tag) => /^\d/.test(tag)).map((tag) => tag.replaceAll("_", "+"));
}

export async function indexedChartVersions(repoURL: string, name: string, access: Access): Promise<string[]> {
  const { credential, insecureSkipTLSVerify, signal } = access;
  const url = new URL(repoURL);
  url.username = url.password = "";
  url.pathname = `${url.pathname.replace(/\/$/, "")}/index.yaml`;
  const headers = loginHeaders(credential);
  const reply = await callRegistry(url, {
    headers,
    maxBytes: MAX_INDEX_BYTES,
    insecureSkipTLSVerify,
    signal,
  });
  if (reply.status !== 200) throw replyError(reply, access);
  const versions = await access.offload(READ_CHART_INDEX, { bytes: reply.bytes, name });
  if (versions === undefined)
    throw new Error(`the index.yaml of ${url.host} is not a chart repository's index`);
  return [...new Set(versions)];
}
