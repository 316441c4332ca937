import type { Steps } from "../step.ts";
import { copy } from "./copy.ts";
import { remove } from "./delete.ts";
import { yamlMerge } from "./merge.ts";
import { jsonParse, tomlParse, yamlParse } from "./parse.ts";
import { jsonUpdate, tomlUpdate, yamlUpdate } from "./update.ts";
import { fileWrite } from "./write.ts";

export const FILE_STEPS: Steps = {
  copy,
  delete: remove,
  "file-write": fileWrite,
  "json-parse": jsonParse,
  "json-update": jsonUpdate,
  "toml-parse": tomlParse,
  "toml-update": tomlUpdate,
  "yaml-merge": yamlMerge,
  "yaml-parse": yamlParse,
  "yaml-update": yamlUpdate,
};
