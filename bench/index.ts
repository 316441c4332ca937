// npm run -s bench -- NAME [--json] [--crds DIR] [--external] [--peer PROGRAM] [--peer-source DIR] [--only LOAD,…]
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { abort } from "./abort.ts";
import { crowd } from "./crowd.ts";
import { dashboard } from "./dashboard.ts";
import { failover } from "./failover.ts";
import { idle } from "./idle.ts";
import { judgeBenchmark } from "./judge/index.ts";
import { neighbours } from "./neighbours/index.ts";
import { enterPrivateNetwork } from "./peers/private-network.ts";
import { pipeline } from "./pipeline.ts";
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
    crowd,
    shift,
    abort,
    neighbours,
    promote,
    pipeline,
    scale,
    soak,
    idle,
    failover,
    dashboard,
    judge: judgeBenchmark,
  }),
);

const WITH_PEERS = ["roll", "abort", "scale", "pipeline"];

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
    peer: { type: "string" },
    "peer-source": { type: "string" },
    only: { type: "string" },
  },
});
const benchmark = BENCHMARKS.get(name) ?? refuse(`Name a benchmark: ${[...BENCHMARKS.keys()].join(", ")}`);
if (values.external && name !== "roll" && name !== "shift") refuse("Only roll and shift take --external");
if (values.peer !== undefined) {
  if (!WITH_PEERS.includes(name)) refuse(`Only these take --peer: ${WITH_PEERS.join(", ")}`);
  if (values.external) refuse("Give --peer or --external, not both");
  if (!existsSync(values.peer)) refuse(`--peer ${values.peer}: there is no such program`);
  enterPrivateNetwork();
}

const peer = values.peer && resolve(values.peer);
const figures = rounded(await benchmark({ ...values, peer, peerSource: values["peer-source"] }));
if (values.json) console.log(JSON.stringify(figures));
else console.table(figures);
