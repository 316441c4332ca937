import { expect, test } from "@jest/globals";
import { build } from "esbuild";
import { optionsFor } from "../../../scripts/bundle.js";

/** Follows imports through the workspaces only, which is much quicker than a whole build. */
async function workspacesIn(program) {
  const skipLibraries = {
    name: "skip-libraries",
    setup: (bundler) =>
      bundler.onResolve({ filter: /^[^.]/ }, ({ path, kind }) =>
        kind === "entry-point" || path.startsWith("@slipway/") ? undefined : { external: true },
      ),
  };
  const options = { write: false, metafile: true, sourcemap: false, plugins: [skipLibraries] };
  const { metafile } = await build({ ...optionsFor(program), ...options });
  return new Set(Object.keys(metafile.inputs).map((file) => file.split("/").slice(0, 2).join("/")));
}

test("the image's bundle lacks the sandbox, and no other workspace of the npm package", async () => {
  const [image, npm] = await Promise.all([workspacesIn("image"), workspacesIn("slipway")]);
  expect([...npm].filter((each) => !image.has(each)).sort()).toEqual(["bin/slipway.ts", "packages/sandbox"]);
});
