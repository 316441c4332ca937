import { afterAll, beforeAll, describe, expect, jest, test } from "@jest/globals";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { AnalysisRun, AnalysisTemplate } from "@slipway/resources";
import { App, describeWithSandbox, eventually, gate, ownSandbox, without } from "../support/index.ts";
import { pipeline } from "./scenarios/pipeline.ts";
import { badCanary, blueGreen, goodCanary } from "./scenarios/rollouts.ts";
import { joinItself, shift } from "./scenarios/shift.ts";
import { CUT_FROM_TRAFFIC, delayed, DISTURBANCES, silentBus } from "./support/disturbances.ts";
import { Lab } from "./support/lab.ts";
import { mutant } from "./support/mutant.ts";
import { sample, IS_FULL, Sweep } from "./support/sweep.ts";
import { LATE, REJECTIONS, WRITE_FAULTS } from "./support/write-faults.ts";

jest.setTimeout(1_800_000);

/** Fewer than a service has workers, since a write that is held takes one up. */
const BATCH = 12;
const disturbances = Object.entries({
  ...DISTURBANCES,
  ...delayed(
    "rollouts",
    "replicasets",
    "pods",
    "services",
    "analysisruns",
    "endpointslices",
    "stages",
    "freights",
    "promotions",
  ),
  ...CUT_FROM_TRAFFIC,
});

const at = (points: number, faults) => faults.map(([name, fault]) => [name, fault, points]);
const PLAN = IS_FULL
  ? [
      ...at(6, disturbances),
      ...at(Infinity, Object.entries(WRITE_FAULTS)),
      ...at(2 * BATCH, Object.entries(REJECTIONS)),
    ]
  : [
      ...at(
        4,
        sample(2, disturbances, ([name]) => name),
      ),
      ...at(5, Object.entries(WRITE_FAULTS)),
      ...at(2, Object.entries(REJECTIONS)),
    ];

describeWithSandbox("a release", () => {
  let git;
  beforeAll(async () => void (git = await startGitServer({ anonymous: true })));
  afterAll(() => git.close());
  const scenarios = [goodCanary, badCanary, blueGreen, shift, pipeline(() => git)];
  const kinds = [...new Set(scenarios.flatMap((each) => each.kinds))];
  const lab = new Lab(ownSandbox(without("ibu")), ["gateway", "analysis", "traffic", "stages"], kinds);
  const sweep = new Sweep("releases", lab, BATCH);
  beforeAll(() => joinItself(lab));
  beforeAll(async () => expect(await sweep.learn(scenarios)).toEqual([]));

  test.each(PLAN)("survives %s", async (name, fault, points) => {
    expect(await sweep.inject(name, fault, points)).toEqual([]);
  });

  test("causes no write once it has settled", async () => {
    process.stderr.write(`${sweep.total} fault points: ${JSON.stringify(sweep.counts)}\n`);
    expect(await sweep.writesAfterSettling()).toEqual([]);
  });

  /** Renames a gate's metric while the caches hear nothing of templates, and gives the name in the next run. */
  async function metricAfterUnseenEdit() {
    const app = await App.deploy(lab.sandbox, { canary: { steps: [{ analysis: gate }] } });
    const [metric] = (await app.ns.get(AnalysisTemplate, "gate")).spec.metrics;
    const held = lab.watches
      .filter(({ plural }) => plural === "analysistemplates")
      .map((each) => each.hold());
    expect(held).not.toEqual([]);
    try {
      await app.ns.patch(AnalysisTemplate, "gate", { spec: { metrics: [{ ...metric, name: "edited" }] } });
      await app.release("v2");
      return await eventually(async () => (await app.ns.list(AnalysisRun))[0].spec.metrics[0].name);
    } finally {
      for (const release of held) release();
    }
  }

  test("is gated by a template's latest version, even if the cache lacks it", async () => {
    expect(await metricAfterUnseenEdit()).toBe("edited");
  });

  describe("is seen to come to harm", () => {
    async function runWithout(guard: string[]) {
      lab.bundle = await mutant(...guard);
      await lab.restart("analysis");
      await lab.idle();
    }

    async function errorsWithout(guard: string[], ...injection) {
      await runWithout(guard);
      return (await sweep.inject(...injection)).join("\n");
    }

    test("without the resourceVersion in a patch", async () => {
      const guard = ["unguarded", /cluster-view\.ts$/, "resourceVersion: metadata.resourceVersion,", ""];
      const only = /^good canary analysis: PATCH replicasets/;
      expect(await errorsWithout(guard, LATE, WRITE_FAULTS[LATE], 4, { only, recoveryMs: 15_000 })).toContain(
        "too few pods were available",
      );
    });

    test("without the driver's live confirmation", async () => {
      await runWithout(["unconfirmed", /driver\.ts$/, "needsConfirmation && ", "false && "]);
      expect(await metricAfterUnseenEdit()).toBe("health");
    });

    test.each([
      [
        "the driver's freshness check",
        ["ever-fresh", /driver\.ts$/, "cluster.isFresh(reconciler.dependsOn)", "true"],
      ],
      ["the plan's hold on a stale bus", ["never-held", /rollouts\/plan\.ts$/, "observed.fresh && ", ""]],
    ])("without %s", async (_name, guard) => {
      const harm = "it advanced while the bus was stale";
      // A mutant that waits for pods advances only at its next recheck, so the silence lasts until then.
      const untilHarmed = silentBus((trials) =>
        eventually(() => expect(trials.flatMap((trial) => trial.violations()).join()).toContain(harm)),
      );
      // Writes are numbered a little differently in each run, so this one is well before the last step.
      const only = /^good canary analysis: POST analysisruns/;
      expect(await errorsWithout(guard, "a bus that falls silent", untilHarmed, 1, { only })).toContain(harm);
    });
  });
});
