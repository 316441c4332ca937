// Builds the npm package, or with the argument `image` what the production image holds.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { bundle, programs } from "./bundle.js";
import { ensureInstalled, root } from "./install.js";

const program = process.argv[2] === "image" ? "image" : "slipway";
ensureInstalled();
rmSync(join(root, programs[program].outdir), { recursive: true, force: true });
await bundle(program);
