import { createReadStream } from "node:fs";
import type { HttpReply } from "@slipway/http";
import { fileDigest } from "../../model/file-digest.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import { ALLOW_PUSH } from "../credentials/credential.ts";
import { type Access, replyError } from "./access.ts";
import { digestOf, MANIFEST_TYPES, RegistryClient } from "./client.ts";
import { MIB, referredTo } from "./http.ts";

export interface Blob {
  readonly digest: string;
  readonly size: number;
}

/** Byte for byte, since its digest is its identity. */
export interface RawManifest {
  readonly mediaType: string;
  readonly bytes: Buffer;
}

/** The size that the distribution specification asks registries to accept. */
const MAX_MANIFEST_BYTES = 4 * MIB;
const TRANSFER = { timeoutMs: 30 * 60_000 };

/** Reads and writes one repository's manifests and blobs. Blobs go through files, never through memory. */
export class ArtifactStore {
  readonly #client: RegistryClient;
  readonly #name: string;
  readonly #access: Access;

  constructor(name: string, access: Access, actions: "pull" | "pull,push") {
    const { credential } = access;
    if (actions !== "pull" && credential?.kind === "password" && credential.isPullOnly)
      throw new TerminalError(
        `${credential.source} is shared, and is used to push only if it has the annotation ${ALLOW_PUSH}: "true"`,
      );
    this.#client = new RegistryClient(name, access, actions);
    this.#name = name;
    this.#access = access;
  }

  isSameAs(other: ArtifactStore): boolean {
    return this.#client.url("").href === other.#client.url("").href;
  }

  /** By tag or by digest. */
  async readManifest(reference: string): Promise<RawManifest> {
    const request = { headers: { accept: MANIFEST_TYPES }, maxBytes: MAX_MANIFEST_BYTES };
    const reply = await this.#client.request(this.#client.url(`manifests/${reference}`), request);
    const { bytes, headers } = this.#accepted(reply, "GET", `cannot read ${reference} from`);
    if (reference.includes(":")) this.#check(reference, digestOf(bytes, algorithmOf(reference)));
    return { mediaType: String(headers["content-type"]).replace(/;.*/, "").trim(), bytes };
  }

  /** Does nothing if it is there already, since a registry may forbid writing a tag twice. */
  async writeManifest({ mediaType, bytes }: RawManifest, reference: string): Promise<void> {
    // Some registries refuse to answer for a repository that the first push is about to create.
    const known = await this.#client.resolve(reference).catch(() => undefined);
    if (known !== undefined && known === digestOf(bytes, algorithmOf(known))) return;
    const request = { method: "PUT", headers: { "content-type": mediaType }, body: bytes } as const;
    const reply = await this.#client.request(this.#client.url(`manifests/${reference}`), request);
    this.#accepted(reply, "PUT", `cannot write ${reference} to`);
  }

  async hasBlob({ digest }: Blob): Promise<boolean> {
    return (await this.#client.request(this.#client.url(`blobs/${digest}`), { method: "HEAD" })).ok;
  }

  async readBlob({ digest, size }: Blob, file: string): Promise<void> {
    const request = { ...TRANSFER, headers: { "accept-encoding": "identity" }, maxBytes: size, saveTo: file };
    const reply = await this.#client.request(this.#client.url(`blobs/${digest}`), request);
    this.#accepted(reply, "GET", `cannot read ${digest} from`);
    this.#check(digest, await fileDigest(file, algorithmOf(digest)));
  }

  async writeBlob({ digest, size }: Blob, file: string): Promise<void> {
    const started = await this.#client.request(this.#client.url("blobs/uploads/"), { method: "POST" });
    const { location } = this.#accepted(started, "POST", "cannot push to").headers;
    if (typeof location !== "string") throw new Error(`${started.url.host} did not say where to upload`);

    const url = referredTo(location, started.url);
    // The query may be signed, so it is added to and not encoded again.
    url.search += `${url.search && "&"}digest=${encodeURIComponent(digest)}`;
    const reply = await this.#client.request(url, {
      ...TRANSFER,
      method: "PUT",
      headers: { "content-type": "application/octet-stream", "content-length": `${size}` },
      body: () => createReadStream(file),
    });
    this.#accepted(reply, "PUT", `cannot write ${digest} to`);
  }

  /** A redirect can turn a write into a GET, whose success proves nothing. */
  #accepted(reply: HttpReply, method: string, failure: string): HttpReply {
    if (reply.ok && reply.method === method) return reply;
    const why = reply.ok ? "the registry redirected the request" : replyError(reply, this.#access).message;
    throw new Error(`${failure} ${this.#name}: ${why}`);
  }

  #check(wanted: string, actual: string): void {
    if (wanted !== actual) throw new Error(`what ${this.#name} sent for ${wanted} has another digest`);
  }
}

function algorithmOf(digest: string): string {
  return digest.slice(0, digest.indexOf(":"));
}
