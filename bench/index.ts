// npm run -s bench -- NAME [--json] [--crds DIR] [--external] [--only LOAD,…]
import { parseArgs } from "node:util";
import { abort } from "./abort.ts";
import { dashboard } from "./dashboard.ts";
import { failover } from "./failover.ts";
import { idle } from "./idle.ts";
import { judgeBenchmark } from "./judge/index.ts";
import { neighbours } from "./neighbours/index.ts";
import { promote } from "./promote.ts";
import { roll } from "./roll.ts";
import type { Figures, Options } from "./sandbox.ts";
import { scale } from "./scale.ts";
import { shift } from "./shift.ts";
import { soak } from "./soak.ts";
import { rounded } from "./statistics.ts";

const BENCHMARKS = new Map<string, (options: Options) => Promise<Figures>>(
  Object.entries({
    roll,
    shift,
    abort,
    neighbours,
    promote,
    scale,
    soak,
    idle,
    failover,
    dashboard,
    judge: judgeBenchmark,
  }),
);

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

const {
  positionals: [name = ""],
  values,
} = parseArgs({
  allowPositionals: true,
  options: {
    json: { type: "boolean" },
    crds: { type: "string" },
    external: { type: "boolean" },
    only: { type: "string" },
  },
});
const benchmark = BENCHMARKS.get(name) ?? refuse(`Name a benchmark: ${[...BENCHMARKS.keys()].join(", ")}`);
if (values.external && name !== "roll" && name !== "shift") refuse("Only roll and shift take --external");

const figures = rounded(await benchmark(values));
if (values.json) console.log(JSON.stringify(figures));
else console.table(figures);
