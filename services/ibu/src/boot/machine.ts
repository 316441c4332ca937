import { readFile } from "node:fs/promises";
import { parseJson } from "../host/files.ts";
import { Machine } from "../host/machine.ts";
import { hostConfigSchema } from "../host/settings.ts";

/** Reads the host config that Prep wrote for the boot units. */
export async function machineFrom(file: string): Promise<Machine> {
  return new Machine(parseJson(await readFile(file, "utf8"), hostConfigSchema, file));
}
