import { randomInt } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type Server } from "node:net";
import { HOST } from "./plan.ts";

export const BLOCK_SIZE = 125;

const LOWEST_PORT = 12_000;
const HIGHEST_PORT = 65_535;
const LINUX_EPHEMERAL_RANGE = "/proc/sys/net/ipv4/ip_local_port_range";

type Range = readonly [low: number, high: number];

export interface PortBlock {
  /** The first of `BLOCK_SIZE - 1` free ports. */
  readonly first: number;
  /** Call it once the sandbox's own processes are listening. */
  readonly release: () => void;
}

/**
 * A sandbox owns a whole block of ports, and a block in which anything listens is taken. That keeps the
 * port of a killed process from other sandboxes, whichever user runs them. While a sandbox is starting,
 * a placeholder server listens on the block's lowest port.
 */
export async function reservePorts(): Promise<PortBlock> {
  const untried = blocksOutside(ephemeralRange());
  while (untried.length > 0) {
    const [base = 0] = untried.splice(randomInt(untried.length), 1);
    const placeholder = await tryListen(base);
    if (placeholder === undefined) continue;
    if (await areFree([base + 1, base + BLOCK_SIZE - 1]))
      return { first: base + 1, release: () => placeholder.close() };
    placeholder.close();
  }
  throw new Error(`there are no ${BLOCK_SIZE} free ports in a row on ${HOST}`);
}

/** An outgoing connection may be given any ephemeral port, even that of a process which is about to restart. */
export function blocksOutside([low, high]: Range): number[] {
  const count = Math.floor((HIGHEST_PORT - LOWEST_PORT) / BLOCK_SIZE);
  const all = Array.from({ length: count }, (_, index) => LOWEST_PORT + index * BLOCK_SIZE);
  const outside = all.filter((base) => base + BLOCK_SIZE <= low || base > high);
  return outside.length > 0 ? outside : all;
}

function ephemeralRange(): Range {
  const text = existsSync(LINUX_EPHEMERAL_RANGE) ? readFileSync(LINUX_EPHEMERAL_RANGE, "utf8") : "";
  const [low = 32_768, high = HIGHEST_PORT] = text.match(/\d+/g)?.map(Number) ?? [];
  return [low, high];
}

async function areFree([low, high]: Range): Promise<boolean> {
  for (let port = low; port <= high; port++) {
    const server = await tryListen(port);
    if (server === undefined) return false;
    server.close();
  }
  return true;
}

function tryListen(port: number): Promise<Server | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.once("error", () => resolve(undefined)).listen(port, HOST, () => resolve(server));
  });
}
