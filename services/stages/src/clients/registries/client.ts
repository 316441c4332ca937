import { createHash } from "node:crypto";
import type { HttpReply } from "@slipway/http";
import pLimit from "p-limit";
import { type Access, loginHeaders, replyError, SMALL_REPLY_BYTES } from "./access.ts";
import { type Challenge, parseChallenge } from "./challenge.ts";
import { digest, type Documents, MAX_TAGS, READ_DOCUMENT } from "./documents.ts";
import { callRegistry, MIB, referredTo, type RegistryRequest } from "./http.ts";
import { parseRepository, type Repository } from "./repository.ts";

export const MANIFEST_TYPES = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");

const REQUESTS_AT_ONCE = 8;
const PAGE_SIZE = 1000;
const MAX_PAGES = 2000;
const MAX_BYTES = 8 * MIB;

type Request = Partial<Omit<RegistryRequest, "insecureSkipTLSVerify" | "signal">>;

/** Logs in to one repository, and reads it by the OCI distribution API. */
export class RegistryClient {
  readonly repository: Repository;
  readonly #access: Access;
  readonly #actions: string;
  readonly #limit = pLimit(REQUESTS_AT_ONCE);
  /** Shared, so that concurrent requests that get a 401 log in once. */
  #login: Promise<{ authorization?: string }> = Promise.resolve({});

  constructor(name: string, access: Access, actions: "pull" | "pull,push" = "pull") {
    this.repository = parseRepository(name);
    this.#access = access;
    this.#actions = actions;
  }

  async tags(): Promise<string[]> {
    const pages: string[][] = [];
    let count = 0;
    let url: URL | undefined = this.url(`tags/list?n=${PAGE_SIZE}`);
    while (url !== undefined) {
      const reply = this.#accepted(await this.request(url));
      const tags = await this.#read("tags", reply);
      if (tags === undefined) throw new Error(`${url.host} did not answer with a list of tags`);
      count += tags.length;
      if (pages.push(tags) > MAX_PAGES || count > MAX_TAGS)
        throw new Error(`${url.host} lists more than ${MAX_TAGS} tags or ${MAX_PAGES} pages`);
      const [, next] = /<([^<>]*)>[^,<]*\brel="?next\b/i.exec(headerOf(reply, "link")) ?? [];
      url = next === undefined ? undefined : referredTo(next, reply.url);
    }
    return pages.flat();
  }

  /** What a tag points at, if it exists. Docker Hub does not count a HEAD as a pull. */
  async resolve(tag: string): Promise<string | undefined> {
    const url = this.url(`manifests/${tag}`);
    const head = await this.request(url, { method: "HEAD", headers: { accept: MANIFEST_TYPES } });
    if (head.status === 404) return undefined;
    const named = digest.safeParse(head.headers["docker-content-digest"]).data;
    if (head.status === 200 && named !== undefined) return named;

    const reply = await this.request(url, { headers: { accept: MANIFEST_TYPES } });
    return reply.status === 404 ? undefined : digestOf(this.#accepted(reply).bytes, "sha256");
  }

  /** A manifest or a config that has been checked against its digest. Undefined if it is gone. */
  async content<Kind extends "manifests" | "blobs">(
    kind: Kind,
    wanted: string,
  ): Promise<Documents[Kind] | undefined> {
    const headers = kind === "manifests" ? { accept: MANIFEST_TYPES } : {};
    const reply = await this.request(this.url(`${kind}/${wanted}`), { headers });
    if (reply.status === 404) return undefined;
    const content = await this.#read(kind, this.#accepted(reply));
    // The digest of Docker's first format leaves its signatures out. Nothing in it is used.
    if (content && "schemaVersion" in content && content.schemaVersion === 1)
      return this.#read(kind, { bytes: Buffer.from("{}") });
    if (digestOf(reply.bytes, wanted.slice(0, wanted.indexOf(":"))) !== wanted)
      throw new Error(`what ${reply.url.host} sent for ${wanted} has another digest`);
    if (content === undefined) throw new Error(`${wanted} is not a valid manifest or image config`);
    return content;
  }

  async #read<Kind extends keyof Documents>(
    kind: Kind,
    { bytes }: Pick<HttpReply, "bytes">,
  ): Promise<Documents[Kind] | undefined> {
    const input = { kind, bytes };
    const read =
      bytes.length <= SMALL_REPLY_BYTES
        ? READ_DOCUMENT.run(input)
        : this.#access.offload(READ_DOCUMENT, input);
    return (await read) as Documents[Kind] | undefined;
  }

  url(rest: string): URL {
    return new URL(`/v2/${this.repository.path}/${rest}`, this.repository.origin);
  }

  #accepted(reply: HttpReply): HttpReply {
    if (reply.status !== 200) throw replyError(reply, this.#access);
    return reply;
  }

  /** The login goes only to the registry's own origin. Gives the reply whatever its status. */
  request(url: URL, request: Request = {}): Promise<HttpReply> {
    const { origin } = this.repository;
    const attempt = async (): Promise<HttpReply> => {
      const login = url.origin === origin && (await this.#login);
      return this.#send(url, { ...request, headers: { ...request.headers, ...login } });
    };
    return this.#limit(async () => {
      const used = this.#login;
      const reply = await attempt();
      const challenge = parseChallenge(headerOf(reply, "www-authenticate"));
      // Only the registry itself may say where its password goes.
      if (reply.status !== 401 || reply.url.origin !== origin || challenge === undefined) return reply;
      if (this.#login === used) this.#login = this.#answer(challenge, reply.url);
      return attempt();
    });
  }

  async #answer(challenge: Challenge, from: URL): Promise<{ authorization?: string }> {
    const headers = loginHeaders(this.#access);
    if (challenge.scheme === "basic") return headers;

    const url = referredTo(challenge.realm, from);
    url.searchParams.set("scope", `repository:${this.repository.path}:${this.#actions}`);
    if (challenge.service !== undefined) url.searchParams.set("service", challenge.service);
    const granted = await this.#read("grant", this.#accepted(await this.#send(url, { headers })));
    const token = granted?.token || granted?.access_token;
    if (!token) throw new Error(`${url.host} did not answer with a token`);
    this.#access.secrets?.add(token);
    return { authorization: `Bearer ${token}` };
  }

  #send(url: URL, request: Request): Promise<HttpReply> {
    const { insecureSkipTLSVerify, signal } = this.#access;
    return callRegistry(url, { maxBytes: MAX_BYTES, ...request, insecureSkipTLSVerify, signal });
  }
}

/** Joins the values of a header that was sent more than once. */
function headerOf({ headers }: HttpReply, name: string): string {
  return [headers[name] ?? []].flat().join(", ");
}

export function digestOf(bytes: Buffer, algorithm: string): string {
  return `${algorithm}:${createHash(algorithm).update(bytes).digest("hex")}`;
}
