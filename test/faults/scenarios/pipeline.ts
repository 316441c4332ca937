import { AnalysisRun, Freight, Promotion, Stage } from "@slipway/resources";
import type { GitServer } from "@slipway/sandbox/servers/git";
import { createProject, serveHttp } from "../../support/index.ts";
import {
  autoPromoteTo,
  createFreight,
  createStage,
  IMAGE,
  running,
  verifiedBy,
} from "../../support/stages.ts";
import type { Scenario } from "../support/trial.ts";

const STAGES = ["test", "staging", "prod"];

const promotionsTo = (state, stage) => state.Promotion.filter(({ spec }) => spec.stage === stage);
const runsOf = (state, stage) =>
  state.AnalysisRun.filter(({ metadata }) => metadata.name.startsWith(`${stage}.`));
const isVerifiedIn = (state, stage) => state.Freight.some(({ status }) => status?.verifiedIn?.[stage]);
const hasPassed = (state, stage) => runsOf(state, stage).some(({ status }) => status?.phase === "Successful");

function committing(repoURL) {
  const updates = [{ key: "tag", value: `\${{ imageFrom("${IMAGE}").Tag }}` }];
  return running(
    { uses: "git-clone", config: { repoURL, checkout: [{ branch: "main", path: "out" }] } },
    { uses: "yaml-update", config: { path: "out/values.yaml", updates } },
    { uses: "git-commit", config: { path: "out", message: "Ship" } },
    { uses: "git-push", config: { path: "out" } },
  );
}

/** Each Stage is verified, and the last pushes a commit. */
export const pipeline = (git: () => GitServer): Scenario => ({
  name: "pipeline",
  kinds: [Stage, Freight, Promotion, AnalysisRun],
  async prepare({ sandbox }) {
    const ns = await createProject(sandbox);
    const repository = await git().createRepository(ns.name, { "values.yaml": "tag: v1\n" });
    const { url } = await serveHttp((_request, response) => response.end('{"ok": true}'));
    const verified = await verifiedBy(ns, url);
    await autoPromoteTo(ns, ...STAGES);
    await createStage(ns, "test", { direct: true }, verified);
    await createStage(ns, "staging", { stages: ["test"] }, verified);
    await createStage(ns, "prod", { stages: ["staging"] }, { ...verified, ...committing(repository.url) });
    for (const stage of STAGES)
      await ns.expectToReach(Stage, stage, { status: { autoPromotionEnabled: true } });

    const isOver = (state) =>
      isVerifiedIn(state, "prod") &&
      state.Stage.every(({ status }) =>
        status.conditions.some(({ type, status: is }) => type === "Ready" && is === "True"),
      );
    return {
      namespace: ns.name,
      start: () => createFreight(ns, "v2"),
      isOver,
      violationsIn: (state) =>
        STAGES.flatMap((stage, index) => [
          index > 0 &&
            promotionsTo(state, stage).length > 0 &&
            !isVerifiedIn(state, STAGES[index - 1]) &&
            "it went past a gate that had not passed",
          isVerifiedIn(state, stage) &&
            !hasPassed(state, stage) &&
            "Freight was verified without a run that had passed",
          promotionsTo(state, stage).filter(({ status }) => status?.phase).length > 1 &&
            "a second Promotion was admitted",
          runsOf(state, stage).length > 1 && "a second run was made",
        ]),
      progressIn: (state) => state.Promotion.length,
      outcome: async (state) => ({
        stages: STAGES.map((name) => {
          const { status } = state.Stage.find(({ metadata }) => metadata.name === name);
          return {
            conditions: status.conditions.map(({ type, reason }) => `${type} ${reason}`).sort(),
            promoting: status.currentPromotion,
            last: status.lastPromotion?.status.phase,
            history: status.freightHistory?.map(({ id, verificationHistory = [] }) => [
              id,
              verificationHistory.map(({ phase }) => phase),
            ]),
            promotions: promotionsTo(state, name).map((each) => each.status?.phase),
          };
        }),
        freight: state.Freight.map(({ status = {} }) =>
          [status.currentlyIn, status.verifiedIn].map((each) => Object.keys(each ?? {}).sort()),
        ),
        finalizers: state.Freight.map(({ metadata }) => metadata.finalizers),
        commits: isOver(state) && (await repository.log()).length,
      }),
    };
  },
});
