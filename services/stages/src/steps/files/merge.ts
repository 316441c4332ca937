import type { YAMLMap } from "yaml";
import { z } from "zod";
import { withFileName, exists, readText, write } from "../workspace/files.ts";
import { defineStep } from "../step.ts";
import { changed, nonEmpty } from "./fields.ts";
import { mergeLayers, readLayer } from "./formats/yaml-merge.ts";

export const yamlMerge = defineStep({
  config: z.strictObject({
    inFiles: z.array(nonEmpty).min(1),
    outFile: nonEmpty,
    ignoreMissingFiles: z.boolean().optional(),
  }),
  async run({ inFiles, outFile, ignoreMissingFiles }, { workspace }) {
    const found: string[] = [];
    const layers: YAMLMap[] = [];
    for (const path of inFiles) {
      if (ignoreMissingFiles && !(await exists(workspace, path))) continue;
      const { text } = await readText(workspace, path);
      const layer = withFileName(path, () => readLayer(text));
      if (layer) layers.push(layer);
      found.push(path);
    }
    await write(workspace, outFile, mergeLayers(layers));
    return changed(`Merged YAML files to ${outFile}`, found);
  },
});
