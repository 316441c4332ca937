// Argo Rollouts' own end-to-end tests, run against Slipway.
import { execFile } from "node:child_process";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { FairQueue } from "@slipway/async";
import { ownSandbox, without } from "../support/index.ts";
import { describeWithPeers, peerPath, scratchFolder } from "./support/peers.ts";
import { simulatePodsFromTheirSpecs } from "./support/pod-behaviour.ts";

/** A suite runs its tests one after another, so the long ones are cut in two. */
const GROUPS = [
  "TestFunctionalSuite/Test[A-Q]",
  "TestFunctionalSuite/Test[R-Z]",
  "TestAnalysisSuite",
  "TestDurationSuite",
  "TestCanarySuite",
  "TestIstioSuite",
  "TestAWSSuite",
  "TestBlueGreenSuite",
  "TestExperimentSuite",
  "Test(Header|Mirror|Rollback|SMI)",
];
const GROUPS_AT_ONCE = 6;
/** Some tests race with the simulated node's quick pods, under Argo Rollouts' controller too. */
const TRIES = 3;

/** These call a server on the internet, so they fail here under any controller. */
const NEED_THE_INTERNET = [
  "TestAnalysisWithArgs",
  "TestAnalysisWithSecret",
  "TestCanaryInconclusiveBackgroundAnalysis",
  "TestMultipleAnalysis",
];
/** These expect what docs/reference/compatibility.md lists as a difference. */
const DIFFER = [
  "TestBackgroundAnalysisWithArgs",
  "TestControllerMetrics",
  "TestMalformedRollout",
  "TestMalformedRolloutEphemeralCtr",
];

const suiteFolder = (...parts) => peerPath("PEER_ARGO_ROLLOUTS_SOURCE", "test/e2e", ...parts);

describeWithPeers(
  "Argo Rollouts' end-to-end suite",
  ["PEER_ARGO_ROLLOUTS_E2E", "PEER_ARGO_ROLLOUTS_SOURCE"],
  () => {
    const sandbox = ownSandbox(without("stages", "ibu"));
    simulatePodsFromTheirSpecs(sandbox);

    /** Runs the tests that match in a new namespace, and returns the names of those that passed and that failed. */
    async function run(pattern: string) {
      const [{ name }, folder] = [await sandbox.namespace(), scratchFolder("e2e")];
      const KUBECONFIG = join(folder, "kubeconfig");
      copyFileSync(sandbox.env.KUBECONFIG, KUBECONFIG);
      await sandbox.kubectl([
        "--kubeconfig",
        KUBECONFIG,
        "config",
        "set-context",
        "--current",
        "--namespace",
        name,
      ]);

      const args = ["-test.v", "-test.short", "-test.timeout=30m", `-test.run=^${pattern}`];
      const env = {
        ...process.env,
        ...sandbox.env,
        KUBECONFIG,
        E2E_INSTANCE_ID: "slipway",
        E2E_WAIT_TIMEOUT: "60",
      };
      const log = await new Promise<string>((resolve) =>
        execFile(
          peerPath("PEER_ARGO_ROLLOUTS_E2E"),
          args,
          { cwd: suiteFolder(), env, maxBuffer: 2 ** 28 },
          (_, out, err) => resolve(out + err),
        ),
      );
      writeFileSync(join(folder, "log"), log);
      const ended = (result) =>
        [...log.matchAll(new RegExp(`^ {4}--- ${result}: (\\S+)`, "gm"))].map(([, test]) => test);
      return { passed: ended("PASS"), failed: ended("FAIL") };
    }

    test(
      "passes, but for the listed differences",
      async () => {
        await sandbox.kubectl([
          "create",
          ...["istio", "split"].map((file) => `-f${suiteFolder(`crds/${file}.yaml`)}`),
        ]);
        const queue = new FairQueue({ perTenant: GROUPS_AT_ONCE });
        const isExpected = (test) => [...NEED_THE_INTERNET, ...DIFFER].includes(test.split("/")[1]);
        const [passed, failed] = [[], []];
        async function attempt(pattern, triesLeft) {
          const result = await queue.run("suite", () => run(pattern));
          passed.push(...result.passed);
          const again = result.failed.filter((test) => triesLeft > 1 && !isExpected(test));
          failed.push(...result.failed.filter((test) => !again.includes(test)));
          await Promise.all(again.map((test) => attempt(`${test.replace("/", "$/^")}$`, triesLeft - 1)));
        }
        await Promise.all(GROUPS.map((group) => attempt(group, TRIES)));

        const names = new Set(failed.map((test) => test.split("/")[1]));
        expect(names).toEqual(new Set([...NEED_THE_INTERNET, ...DIFFER]));
        expect(passed).toHaveLength(124 - DIFFER.length);
      },
      40 * 60_000,
    );
  },
);
