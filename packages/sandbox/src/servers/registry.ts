import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { onExit } from "../on-exit.ts";
import { ensureTools } from "../tools/ensure.ts";
import { type Login, RegistryRepository } from "./registry-repository.ts";

export type { Login, RegistryRepository };

export interface RegistryOptions {
  /** Without one, anybody may pull and push. */
  readonly login?: Login;
}

export interface Registry {
  /** `127.0.0.1:PORT`, which speaks plain HTTP. */
  readonly host: string;
  /** A repository is created by its first push. */
  repository(path: string): RegistryRepository;
  /** Also deletes the images. */
  close(): Promise<void>;
}

/** The CNCF's Distribution registry on a free loopback port. */
export async function startRegistry({ login }: RegistryOptions = {}): Promise<Registry> {
  const { "docker-registry": program } = await ensureTools(["docker-registry"]);
  const root = await mkdtemp(join(tmpdir(), "slipway-registry-"));
  const [configPath, passwordsPath] = [join(root, "config.json"), join(root, "htpasswd")];
  if (login) {
    const { hash } = await import("bcryptjs");
    await writeFile(passwordsPath, `${login.username}:${await hash(login.password, 4)}\n`);
  }
  const config = {
    version: "0.1",
    log: { accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: join(root, "data") } },
    http: { addr: "127.0.0.1:0" },
    ...(login && { auth: { htpasswd: { realm: "registry", path: passwordsPath } } }),
  };
  await writeFile(configPath, JSON.stringify(config));

  const child = spawn(program, ["serve", configPath], {
    stdio: ["ignore", "ignore", "pipe"],
    // Version 3 would otherwise export traces.
    env: { OTEL_TRACES_EXPORTER: "none" },
  });
  const ended = once(child, "close").catch(() => {});
  const release = onExit(() => {
    child.kill("SIGKILL");
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  });

  async function close(): Promise<void> {
    release();
    child.kill("SIGKILL");
    await ended;
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  }

  try {
    const host = await listeningAddress(child.stderr);
    return { host, repository: (path) => new RegistryRepository(host, path, login), close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Goes on reading the log afterwards, since a full pipe would stop the registry. */
function listeningAddress(log: Readable): Promise<string> {
  return new Promise((resolve, reject) => {
    let lastLine = "";
    createInterface({ input: log })
      .on("line", (line) => {
        lastLine = line;
        const [, address] = /listening on (127\.0\.0\.1:\d+)/.exec(line) ?? [];
        if (address !== undefined) resolve(address);
      })
      .on("close", () => reject(new Error(`docker-registry did not start: ${lastLine}`)));
  });
}
