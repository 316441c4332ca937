import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onExit } from "../on-exit.ts";
import { type CommitOptions, type Files, GitRepository, UNCONFIGURED } from "./git-repository.ts";

export type { Files, GitRepository };

export interface GitServerOptions {
  /** A free port by default. */
  readonly port?: number;
  /** Where the repositories are kept. By default, in a new temporary directory. */
  readonly dir?: string;
  readonly username?: string;
  /** Random by default. */
  readonly password?: string;
  /** Lets anybody read and push. */
  readonly anonymous?: boolean;
  /** Sees each request first, and can hold it up. If it ends the response, git never hears of the request. */
  readonly intercept?: (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;
}

export interface GitServer {
  readonly url: string;
  readonly username: string;
  readonly password: string;
  /** Served at `<url>/<name>.git`, and without the `.git`. Its first commit holds the files; with none, it is empty. */
  createRepository(name: string, files?: Files, options?: CommitOptions): Promise<GitRepository>;
  /** Also deletes the repositories, unless `dir` was given. */
  close(): Promise<void>;
}

/** Git's own `http-backend` on loopback, behind a password. */
export async function startGitServer(options: GitServerOptions = {}): Promise<GitServer> {
  const { username = "slipway", password = randomBytes(12).toString("hex"), anonymous, intercept } = options;
  const root = options.dir ?? (await mkdtemp(join(tmpdir(), "slipway-git-")));
  const remove = (): void => {
    if (options.dir === undefined) rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  };
  const release = onExit(remove);
  const expected = `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
  /** By URL. In version 2 of git's protocol the first reply lists no refs, so it never changes. */
  const capabilities = new Map<string, Buffer>();

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    await intercept?.(request, response);
    if (response.writableEnded || response.destroyed) return;
    if (!anonymous && request.headers.authorization !== expected)
      return void response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();

    const { url = "", headers } = request;
    const asksCapabilities =
      url.endsWith("service=git-upload-pack") && headers["git-protocol"] === "version=2";
    const output = (asksCapabilities && capabilities.get(url)) || (await backend(root, request, response));
    respond(response, output);
    if (asksCapabilities && response.statusCode === 200) capabilities.set(url, output);
  }

  const server = createServer((request, response) => {
    handle(request, response).catch(() => response.destroy());
  });
  await once(server.listen(options.port ?? 0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url,
    username,
    password,
    async createRepository(name, files, first = {}) {
      const repository = new GitRepository(`${url}/${name}.git`, join(root, `${name}.git`));
      await repository.init(first.branch ?? "main");
      if (files) await repository.commit(files, { message: "Start", ...first });
      return repository;
    },
    async close() {
      release();
      server.close().closeAllConnections();
      if (options.dir === undefined) await rm(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

/** Runs git as a CGI program, and returns its output. */
async function backend(root: string, request: IncomingMessage, response: ServerResponse): Promise<Buffer> {
  const { pathname, search } = new URL(request.url ?? "/", "http://localhost");
  const settings = ["http.receivePack", "uploadpack.allowFilter", "uploadpack.allowAnySHA1InWant"];
  const child = spawn("git", [...settings.flatMap((name) => ["-c", `${name}=true`]), "http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      ...UNCONFIGURED,
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REQUEST_METHOD: request.method,
      PATH_INFO: decodeURIComponent(pathname),
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      HTTP_GIT_PROTOCOL: request.headers["git-protocol"]?.toString(),
    },
  });
  request.pipe(child.stdin).on("error", () => request.resume());
  response.on("close", () => child.stdin.destroy());
  const [chunks] = await Promise.all([child.stdout.toArray(), once(child, "close")]);
  return Buffer.concat(chunks as Buffer[]);
}

function respond(response: ServerResponse, output: Buffer): void {
  const bodyAt = output.indexOf("\r\n\r\n") + 4;
  for (const [, name = "", value = ""] of output.toString("latin1", 0, bodyAt).matchAll(/^(.+?): (.*)/gm)) {
    if (name === "Status") response.statusCode = Number.parseInt(value);
    else response.setHeader(name, value);
  }
  response.end(output.subarray(bodyAt));
}
