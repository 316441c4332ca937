import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Login } from "./registry-repository.ts";

/** Version 3 would otherwise export traces. */
export const REGISTRY_ENV = { OTEL_TRACES_EXPORTER: "none" };

export function registryConfigIn(root: string): string {
  return join(root, "config.json");
}

/** Prepares a directory for a registry that will listen on `addr`. */
export async function configureRegistry(root: string, addr: string, login: Login | undefined): Promise<void> {
  await mkdir(root, { recursive: true });
  const passwordsPath = join(root, "htpasswd");
  if (login) {
    const { hash } = await import("bcryptjs");
    await writeFile(passwordsPath, `${login.username}:${await hash(login.password, 4)}\n`);
  }
  const config = {
    version: "0.1",
    log: { accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: join(root, "data") } },
    http: { addr },
    ...(login && { auth: { htpasswd: { realm: "registry", path: passwordsPath } } }),
  };
  await writeFile(registryConfigIn(root), JSON.stringify(config));
}
