import { existsSync, readdirSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, relative } from "node:path";
import { ensureInstalled, modifiedAt, root } from "./install.js";

/** @typedef {keyof typeof programs} Program */

/** The product goes to dist/, which is what npm packs. The project's own tools stay out of it. */
export const programs = {
  slipway: { source: "bin/slipway.ts", outdir: "dist" },
  image: { source: "bin/image.ts", outdir: "node_modules/.cache/slipway-image", name: "slipway" },
  conformance: { source: "scripts/conformance.ts", outdir: "node_modules/.cache/slipway" },
  generate: { source: "scripts/generate.ts", outdir: "node_modules/.cache/slipway" },
  "install-tools": { source: "scripts/install-tools.ts", outdir: "node_modules/.cache/slipway" },
  bench: { source: "bench/index.ts", outdir: "node_modules/.cache/slipway" },
};

const WORKER_SCRIPTS = {
  "workers/analysis": "services/analysis/src/worker.ts",
  "workers/stages": "services/stages/src/worker.ts",
};

/** @type {import("esbuild").BuildOptions} */
const DASHBOARD = {
  absWorkingDir: join(root, "packages/dashboard/src/app"),
  entryPoints: { app: "main.tsx", index: "index.html", icon: "icon.svg" },
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  format: "esm",
  minify: true,
  logLevel: "warning",
};

/**
 * esbuild gives the chunk of a CommonJS module only a default export, so `(await import("x")).name` would be undefined.
 * A static import has every name. So a library is loaded through a module whose `then` hands over such an import.
 * @type {import("esbuild").Plugin}
 */
const NAMED_EXPORTS = {
  name: "named-exports",
  setup(build) {
    build.onResolve({ filter: /^(@|[a-z])/ }, async ({ kind, path, resolveDir }) => {
      if (kind !== "dynamic-import" || path.startsWith("@slipway/") || isBuiltin(path)) return undefined;
      const found = await build.resolve(path, { kind: "import-statement", resolveDir });
      if (found.external || found.errors.length > 0) return undefined;
      return { path: `${relative(root, found.path)}.mjs`, namespace: "library", pluginData: found.path };
    });
    build.onLoad({ filter: /./, namespace: "library" }, ({ pluginData }) => ({
      contents: `import * as names from ${JSON.stringify(pluginData)}; export const then = (resolve) => resolve(names);`,
      resolveDir: root,
    }));
  },
};

/**
 * Every service holds what it imports in memory, so this leaves out the Kubernetes client's generated APIs, and zod's
 * messages in other languages. esbuild cannot tell by itself that nothing needs them.
 * @type {import("esbuild").Plugin}
 */
const ONLY_WHAT_IS_USED = {
  name: "only-what-is-used",
  setup(build) {
    build.onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) =>
      /@kubernetes[\\/]client-node[\\/]dist/.test(resolveDir)
        ? { path: join(resolveDir, path), sideEffects: false }
        : undefined,
    );
    build.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

/** @type {(program: Program) => string} */
const nameOf = (program) => ({ name: program, ...programs[program] }).name;
/** @type {(program: Program) => string} */
const bundleOf = (program) => join(root, programs[program].outdir, `${nameOf(program)}.js`);

/** @type {(program: Program) => Promise<void>} */
export async function bundle(program) {
  const { build } = await import("esbuild");
  // First, since the product's own file is what shows that all is up to date.
  if (nameOf(program) === "slipway")
    await build({ ...DASHBOARD, outdir: join(root, programs[program].outdir, "dashboard") });
  await build(optionsFor(program));
}

/** @type {(program: Program) => import("esbuild").BuildOptions} */
export function optionsFor(program) {
  return {
    absWorkingDir: root,
    entryPoints: {
      [nameOf(program)]: programs[program].source,
      ...(nameOf(program) === "slipway" && WORKER_SCRIPTS),
    },
    outdir: programs[program].outdir,
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    // Each dynamic import becomes a chunk, so a command loads only what it needs.
    splitting: true,
    plugins: [NAMED_EXPORTS, ONLY_WHAT_IS_USED],
    // node-fetch uses this large copy of URL only where Node has none.
    alias: { "whatwg-url": "node:url" },
    platform: "node",
    // Only a benchmark loads it, and it finds its own files by their paths.
    external: ["playwright-core"],
    target: "node20",
    format: "esm",
    // Not the names: logs need them, and `keepNames` restores one each time that a closure is made.
    minifySyntax: true,
    minifyWhitespace: true,
    sourcemap: "linked",
    sourcesContent: false,
    logLevel: "warning",
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
  };
}

/** @type {(program: Program) => Promise<string>} Installs and bundles what is out of date; returns the file to run. */
export async function ensureBundled(program) {
  ensureInstalled();
  if (modifiedAt(bundleOf(program)) < newestSource()) await bundle(program);
  return bundleOf(program);
}

/** @returns {number} */
function newestSource() {
  const workspaces = ["packages", "services"].flatMap((group) =>
    readdirSync(join(root, group)).map((name) => join(root, group, name, "src")),
  );
  const files = [join(root, "bin"), join(root, "bench"), join(root, "scripts"), ...workspaces]
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: "utf8" }).map((file) => join(folder, file)),
    );
  return Math.max(...[join(root, "node_modules/.package-lock.json"), ...files].map(modifiedAt));
}
