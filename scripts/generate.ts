// Writes every generated file.
import { dirname } from "node:path";
import { generateApi } from "./generate/api.ts";
import { generateChart } from "./generate/chart.ts";
import { generateFields } from "./generate/fields.ts";
import { generateReferences } from "./generate/references.ts";

process.chdir(dirname(process.env["npm_package_json"] ?? "."));
generateApi();
generateChart();
generateFields();
await generateReferences();
