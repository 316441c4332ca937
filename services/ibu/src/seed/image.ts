import { join } from "node:path";
import { z } from "zod";
import { parseJson, readJson } from "../host/files.ts";
import type { Machine } from "../host/machine.ts";
import { FORMAT_LABEL, INFO_LABEL, type SeedInfo, seedInfo } from "./format.ts";

const INSPECT_TIMEOUT = "--command-timeout=120s";
const RETRIES = "--retry-times=2";

const digest = z.string().regex(/^\w+:[0-9a-f]+$/);
const inspection = z.object({ Digest: digest, Labels: z.record(z.string(), z.string()).nullish() });
const manifest = z.object({
  layers: z.array(z.object({ digest, size: z.number() })).default([]),
  manifests: z.array(z.object({ digest })).default([]),
});

export interface SeedImage {
  /** The name with its digest, so that what is pulled is what was checked. */
  readonly pinned: string;
  readonly format: string | undefined;
  readonly info: SeedInfo;
}

/** Only an image in a registry is accepted. skopeo takes a tag or a digest, but not both. */
export function registryName(image: string): string {
  const name = image.replace(/^docker:\/\//, "");
  if (name.includes("://")) throw new Error(`${image} is not an image in a registry`);
  return name.replace(/:[^:/@]+@/, "@");
}

export function withDigest(image: string, wanted: string): string {
  return `${registryName(image).replace(/@.*$|:[^:/@]+$/, "")}@${wanted}`;
}

export function authOptions(authFile: string | undefined): string[] {
  return authFile === undefined ? [] : [`--authfile=${authFile}`];
}

function inspect(
  machine: Machine,
  mode: string,
  image: string,
  authFile: string | undefined,
): Promise<string> {
  const source = `docker://${registryName(image)}`;
  return machine.run(["skopeo", INSPECT_TIMEOUT, "inspect", mode, RETRIES, ...authOptions(authFile), source]);
}

export async function inspectSeed(
  machine: Machine,
  image: string,
  authFile: string | undefined,
): Promise<SeedImage> {
  const { Digest, Labels } = parseJson(
    await inspect(machine, "--no-tags", image, authFile),
    inspection,
    image,
  );
  return {
    pinned: withDigest(image, Digest),
    format: Labels?.[FORMAT_LABEL],
    info: parseJson(Labels?.[INFO_LABEL] ?? "{}", seedInfo, `the label ${INFO_LABEL}`),
  };
}

/** For a multi-architecture index it measures the first image, which is close enough to check free space. */
export async function downloadSize(
  machine: Machine,
  image: string,
  authFile: string | undefined,
): Promise<number> {
  const { layers, manifests } = parseJson(await inspect(machine, "--raw", image, authFile), manifest, image);
  if (manifests[0]) return downloadSize(machine, withDigest(image, manifests[0].digest), authFile);
  return layers.reduce((sum, { size }) => sum + size, 0);
}

/** Returns the layers' files, lowest first. skopeo has checked each against its digest. */
export async function pullLayers(
  machine: Machine,
  image: string,
  authFile: string | undefined,
  dir: string,
): Promise<string[]> {
  await machine.run(
    ["skopeo", "copy", "--quiet", RETRIES, ...authOptions(authFile), `docker://${image}`, `dir:${dir}`],
    {
      signal: machine.stopping,
    },
  );
  const pulled = await readJson(join(dir, "manifest.json"), manifest);
  return (pulled?.layers ?? []).map((layer) => join(dir, layer.digest.replace(/^\w+:/, "")));
}
