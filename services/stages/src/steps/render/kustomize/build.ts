import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { write } from "../../workspace/files.ts";
import { nonEmpty } from "../../files/fields.ts";
import { defineStep } from "../../step.ts";
import { isOneFile, type Manifest, type OutputFile, writeFiles } from "../manifests.ts";
import { type Scratch, withScratch } from "../scratch.ts";
import { splitTask } from "../tasks.ts";
import { prepare } from "./prepare.ts";

const helm = z.strictObject({
  apiVersions: z.array(nonEmpty).optional(),
  kubeVersion: z.string().optional(),
});

export const kustomizeBuild = defineStep({
  isLocal: true,
  config: z.strictObject({
    path: nonEmpty,
    outPath: nonEmpty,
    outputFormat: z.enum(["kargo", "kustomize"]).optional(),
    plugin: z.strictObject({ helm: helm.optional() }).optional(),
  }),
  run: ({ path, outPath, outputFormat, plugin }, context) =>
    withScratch(context, async (scratch) => {
      const { workspace } = context;
      const dir = await prepare(path, scratch, context);

      const { apiVersions = [], kubeVersion = "" } = plugin?.helm ?? {};
      const stream = await scratch.run("kustomize", [
        "build",
        dir,
        "--load-restrictor=LoadRestrictionsNone",
        // The order of the sources, unless the kustomization has `sortOptions`.
        "--reorder=none",
        "--enable-helm",
        `--helm-kube-version=${kubeVersion}`,
        ...apiVersions.map((version) => `--helm-api-versions=${version}`),
      ]);

      if (isOneFile(outPath)) await write(workspace, outPath, stream);
      else {
        const manifests = await context.offload(splitTask, stream);
        const files =
          outputFormat === "kustomize"
            ? await namedByKustomize(manifests, scratch)
            : manifests.map(namedAsKargo);
        await writeFiles(workspace, outPath, files);
      }
      return { status: "Succeeded" };
    }),
});

function namedAsKargo({ namespace, kind, name, text }: Manifest): OutputFile {
  return { path: `${[namespace, kind, name].filter(Boolean).join("-").toLowerCase()}.yaml`, text };
}

/** Its names depend on which kinds it knows to be namespaced. This second pass sees only names that are safe. */
async function namedByKustomize(manifests: readonly Manifest[], scratch: Scratch): Promise<OutputFile[]> {
  if (manifests.length === 0) return [];
  const [input, output] = [join(scratch.dir, "in"), join(scratch.dir, "out")];
  for (const dir of [input, output]) await mkdir(dir);
  await writeFile(join(input, "all.yaml"), manifests.map(({ text }) => text).join("---\n"));
  await writeFile(join(input, "kustomization.yaml"), "resources: [all.yaml]\n");
  await scratch.run("kustomize", ["build", input, `--output=${output}`]);

  const withoutNamespace = new Set(manifests.filter(({ namespace }) => !namespace).map(({ text }) => text));
  const files: OutputFile[] = [];
  for (const name of await readdir(output)) {
    const text = await readFile(join(output, name), "utf8");
    // Kustomize says `default` for a namespace that is not given, and Kargo says nothing.
    files.push({ path: withoutNamespace.has(text) ? name.replace(/^default_/, "") : name, text });
  }
  return files;
}
