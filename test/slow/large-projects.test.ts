import { expect, test } from "@jest/globals";
import { Freight, KARGO, Promotion, Warehouse } from "@slipway/resources";
import { startGitServer } from "@slipway/sandbox/servers/git";
import { LargeProject } from "../../bench/neighbours/large-project.ts";
import { addTaggedCommits } from "../../bench/neighbours/many-tags.ts";
import { describeWithSandbox, shared } from "../support/index.ts";
import { createProject } from "../support/project.ts";
import { createFreight, createStage, promote } from "../support/stages.ts";

const PATIENCE_MS = 300_000;

const requests = (labels: string) =>
  shared.metric("stages", "controller_clientset_k8s_request_total", labels);

describeWithSandbox("large Projects", () => {
  test(
    "50 Promotions at once among 100 Stages and 2,000 Freight never list the Freight, and seldom conflict",
    async () => {
      const project = new LargeProject(shared.client, "large-project", 100);
      const { namespace } = project;
      await project.create(2000);
      const other = await createProject(shared);
      await createStage(other, "test");
      const freight = await createFreight(other, "1");
      const counts = async () => ({
        lists: await requests('kind="freights",verb="List"'),
        conflicts: await requests('kind="freights",verb="Patch",status_code="409"'),
      });
      const before = await counts();

      const stages = project.direct.slice(0, 50);
      await Promise.all([
        ...stages.map((stage) => project.promote(stage, 1999)),
        promote(other, "beside", "test", freight),
      ]);
      await project.verified("auto", 1999);
      project.stop();

      const after = await counts();
      expect(after.lists).toBe(before.lists);
      expect(after.conflicts - before.conflicts).toBeLessThan(25);
      const promotions = await shared.client.list(Promotion, { namespace });
      expect(promotions.map(({ status }) => status.phase)).toEqual(Array(51).fill("Succeeded"));
      const [newest] = await shared.client.list(Freight, {
        namespace,
        labelSelector: `${KARGO.alias}=build-1999`,
      });
      expect(Object.keys(newest.status.verifiedIn).sort()).toEqual(["auto", ...stages].sort());
    },
    PATIENCE_MS,
  );

  test(
    "20,000 git tags are fetched once, and then only a new one",
    async () => {
      let bytes = 0;
      // A request for objects is compressed if it is long, so its size is what shows how many it asks for.
      const server = await startGitServer({
        anonymous: true,
        intercept: (request) => void request.on("data", (chunk) => (bytes += chunk.length)).pause(),
      });
      const repository = await server.createRepository("app");
      await addTaggedCommits(repository, 20_000);
      const project = await createProject(shared);
      const spec = {
        subscriptions: [{ git: { repoURL: repository.url, commitSelectionStrategy: "NewestTag" } }],
      };
      const annotated = (refresh) => ({ annotations: { [KARGO.refresh]: refresh } });
      async function expectNewest(lastHandledRefresh, tag) {
        const { status } = await project.expectToReach(
          Warehouse,
          "app",
          { status: { lastHandledRefresh } },
          PATIENCE_MS,
        );
        expect(status.discoveredArtifacts.git[0].commits[0].tag).toBe(tag);
      }

      await project.create(Warehouse, { metadata: { name: "app", ...annotated("1") }, spec });
      await expectNewest("1", "v1.20000.0");
      expect(bytes).toBeGreaterThan(100_000);

      bytes = 0;
      await repository.commit({ version: "2" });
      await repository.tag("v2.0.0");
      await project.patch(Warehouse, "app", { metadata: annotated("2") });
      await expectNewest("2", "v2.0.0");
      expect(bytes).toBeLessThan(2000);
      await project.delete(Warehouse, "app");
      await server.close();
    },
    PATIENCE_MS,
  );
});
