import { z } from "zod";
import { exists, write } from "../workspace/files.ts";
import { defineStep } from "../step.ts";
import { changed, nonEmpty } from "./fields.ts";
import { mergeTask } from "./tasks.ts";

export const yamlMerge = defineStep({
  isLocal: true,
  config: z.strictObject({
    inFiles: z.array(nonEmpty).min(1),
    outFile: nonEmpty,
    ignoreMissingFiles: z.boolean().optional(),
  }),
  async run({ inFiles, outFile, ignoreMissingFiles }, { workspace, offload }) {
    const paths: string[] = [];
    for (const path of inFiles) if (!ignoreMissingFiles || (await exists(workspace, path))) paths.push(path);
    await write(workspace, outFile, await offload(mergeTask, { workspace: workspace.dir, paths }));
    if (paths.length === 0) return { status: "Succeeded" };
    return paths.length === 1
      ? changed(`Wrote ${paths[0]} to ${outFile}`, [])
      : changed(`Merged ${paths.length} YAML files to ${outFile}`, paths, "\n");
  },
});
