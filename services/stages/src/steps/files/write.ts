import { chmod, readFile, writeFile } from "node:fs/promises";
import { posix } from "node:path";
import { z } from "zod";
import { prepareFile, statOf } from "../workspace/files.ts";
import { defineStep } from "../step.ts";
import { nonEmpty } from "./fields.ts";

export const fileWrite = defineStep({
  isLocal: true,
  config: z.strictObject({
    path: nonEmpty.refine(
      (path) => !/^\.\.(\/|$)/.test(posix.normalize(path)),
      "leaves the working directory",
    ),
    contents: z.string(),
    permissions: z
      .string()
      .regex(
        /^0?[0246][0246][04]$/,
        "must be octal, such as 0644, and neither executable nor writable by all",
      )
      .optional(),
    overwrite: z.boolean().optional(),
  }),
  async run({ path, contents, permissions = "0600", overwrite }, { workspace }) {
    const file = await prepareFile(workspace, path);
    // The same contents may be an earlier attempt's.
    if (!overwrite && (await statOf(file)) && (await readFile(file, "utf8")) !== contents)
      return { status: "Failed", message: `${path} exists; set overwrite to replace it` };
    await writeFile(file, contents);
    await chmod(file, permissions);
    return { status: "Succeeded" };
  },
});
