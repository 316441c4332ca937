import { join } from "node:path";
import { z } from "zod";
import { editText, exists } from "../../workspace/files.ts";
import { changed, nonEmpty } from "../../files/fields.ts";
import { defineStep } from "../../step.ts";
import { withScratch } from "../scratch.ts";
import { lockTask, setVersionsTask } from "../tasks.ts";
import type { Dependency } from "./declarations.ts";
import { fetchDependencies } from "./dependencies.ts";

export const helmUpdateChart = defineStep({
  isLocal: true,
  config: z.strictObject({
    path: nonEmpty,
    charts: z.array(z.strictObject({ repository: nonEmpty, name: nonEmpty, version: nonEmpty })).optional(),
  }),
  async run({ path, charts = [] }, context) {
    const { workspace, offload } = context;
    const chart = workspace.display(await workspace.resolve(path));
    const readLock = (): Promise<Dependency[]> =>
      offload(lockTask, { workspace: workspace.dir, path: chart });
    const before = await readLock();

    const requirements = join(chart, "requirements.yaml");
    const declaration = (await exists(workspace, requirements)) ? requirements : join(chart, "Chart.yaml");
    await editText(workspace, declaration, (text) => offload(setVersionsTask, { text, charts }));
    await withScratch(context, (scratch) => fetchDependencies("update", chart, scratch, context));

    const changes = describeChanges(before, await readLock());
    if (changes.length === 0) return { status: "Succeeded" };
    return changed(`Updated chart dependencies for ${path}`, changes);
  },
});

function describeChanges(before: readonly Dependency[], after: readonly Dependency[]): string[] {
  const versions = (lock: readonly Dependency[], name: string): string =>
    [...new Set(lock.filter((entry) => entry.name === name).map(({ version }) => version))].join(", ");
  return [...new Set([...after, ...before].map(({ name }) => name))].flatMap((name) => {
    const [old, current] = [versions(before, name), versions(after, name)];
    return old === current
      ? []
      : `${name}: ${old && current ? `${old} -> ${current}` : current || "removed"}`;
  });
}
