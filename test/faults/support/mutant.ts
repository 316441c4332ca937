import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { optionsFor } from "../../../scripts/bundle.js";

/** Builds Slipway with one piece of one source file replaced, and gives the file to run. */
export async function mutant(name: string, file: RegExp, original: string, replacement: string) {
  const outdir = join(process.env.TEST_SCRATCH!, `mutant-${name}`);
  let isChanged = false;
  const change = ({ path }) => {
    const source = readFileSync(path, "utf8");
    isChanged ||= source.includes(original);
    return { contents: source.replace(original, replacement), loader: "ts" };
  };
  const options = optionsFor("slipway");
  const plugins = [
    ...options.plugins,
    { name, setup: (bundler) => bundler.onLoad({ filter: file }, change) },
  ];
  await build({ ...options, outdir, sourcemap: false, plugins });
  writeFileSync(join(outdir, "package.json"), JSON.stringify({ type: "module" }));
  if (!isChanged) throw new Error(`${file} no longer holds: ${original}`);
  return join(outdir, "slipway.js");
}
