import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { onExit } from "../on-exit.ts";
import { ensureTools } from "../tools/ensure.ts";
import { configureRegistry, REGISTRY_ENV, registryConfigIn } from "./registry-config.ts";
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
  await configureRegistry(root, "127.0.0.1:0", login);

  const child = spawn(program, ["serve", registryConfigIn(root)], {
    stdio: ["ignore", "ignore", "pipe"],
    env: REGISTRY_ENV,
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
