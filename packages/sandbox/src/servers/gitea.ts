import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { chown, copyFile, mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { retry } from "@slipway/async";
import { reservePorts } from "../cluster/ports.ts";
import { onExit } from "../on-exit.ts";
import { killGroup } from "../pids.ts";
import { lastLines } from "../progress.ts";
import { ensureTools } from "../tools/ensure.ts";

export interface Gitea {
  readonly url: string;
  /** The administrator. */
  readonly username: string;
  readonly password: string;
  readonly token: string;
  /** Calls a path under `/api/v1` as the administrator, and throws unless it succeeds. */
  api(method: string, path: string, body?: object): Promise<unknown>;
  /** Also deletes the repositories. */
  close(): void;
}

const USERNAME = "root";
const NOBODY = 65_534;

const run = promisify(execFile);

/** Gitea on a free loopback port. It fetches nothing, and sends webhooks only to loopback. */
export async function startGitea(): Promise<Gitea> {
  const { gitea } = await ensureTools(["gitea"]);
  const root = await mkdtemp(join(tmpdir(), "slipway-gitea-"));
  const ports = await reservePorts();
  const url = `http://127.0.0.1:${ports.first}`;
  const password = randomBytes(12).toString("hex");
  const config = ["--config", join(root, "app.ini")];
  let pid: number | undefined;
  const remove = (): void => {
    ports.release();
    if (pid !== undefined) killGroup(pid);
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  };
  const release = onExit(remove);

  function close(): void {
    release();
    remove();
  }

  try {
    await writeFile(join(root, "app.ini"), settings(ports.first));
    const { program, ...user } = await unprivileged(gitea, root);
    const options = { ...user, cwd: root, env: { PATH: process.env.PATH, HOME: root, GITEA_WORK_DIR: root } };
    await run(program, ["migrate", ...config], options);
    const account = [`--username=${USERNAME}`, `--password=${password}`, "--email=root@example.com"];
    const created = await run(
      program,
      ["admin", "user", "create", ...config, ...account, "--admin", "--access-token"],
      options,
    );
    const token = /\b[\da-f]{40}\b/.exec(created.stdout)?.[0] ?? "";

    const child = spawn(program, ["web", ...config], { ...options, detached: true });
    pid = child.pid;
    let log = "";
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text: string) => (log = (log + text).slice(-4096)));
    await once(child, "spawn");

    const api: Gitea["api"] = (method, path, body) => call(`${url}/api/v1${path}`, method, token, body);
    const whileStarting = { isRetryable: () => child.exitCode === null, backoff: () => 100 };
    await retry(() => api("GET", "/user"), { ...whileStarting, maxElapsedMs: 120_000 }, undefined).catch(
      (cause: unknown) => {
        throw new Error(`gitea did not start: ${lastLines(log, 3)}`, { cause });
      },
    );
    return { url, username: USERNAME, password, token, api, close };
  } catch (error) {
    close();
    throw error;
  }
}

/** Gitea does not run as root. Another user may be unable to reach root's programs, so it gets a copy. */
async function unprivileged(
  gitea: string,
  dir: string,
): Promise<{ program: string; uid?: number; gid?: number }> {
  if (process.getuid?.() !== 0) return { program: gitea };
  const program = join(dir, "gitea");
  await copyFile(gitea, program);
  for (const path of [dir, join(dir, "app.ini")]) await chown(path, NOBODY, NOBODY);
  return { program, uid: NOBODY, gid: NOBODY };
}

async function call(url: string, method: string, token: string, body: object | undefined): Promise<unknown> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const reply = await fetch(url, { method, headers, ...(body && { body: JSON.stringify(body) }) });
  const text = await reply.text();
  if (!reply.ok) throw new Error(`Gitea answered ${reply.status} to ${method} ${url}: ${text}`);
  return text === "" ? undefined : JSON.parse(text);
}

function settings(port: number): string {
  return `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[service]
DISABLE_REGISTRATION = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[actions]
ENABLED = false
[oauth2]
ENABLED = false
[queue]
TYPE = channel
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
`;
}
