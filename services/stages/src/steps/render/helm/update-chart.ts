import { join } from "node:path";
import { z } from "zod";
import { editText, exists } from "../../workspace/files.ts";
import { changed, nonEmpty } from "../../files/fields.ts";
import { updateYaml } from "../../files/formats/yaml-update.ts";
import { defineStep } from "../../step.ts";
import { parseStrictly, stringAt, valuesAt } from "../references.ts";
import { withScratch } from "../scratch.ts";
import { dependenciesIn, type Dependency, fetchDependencies, LOCKS } from "./dependencies.ts";

export const helmUpdateChart = defineStep({
  config: z.strictObject({
    path: nonEmpty,
    charts: z.array(z.strictObject({ repository: nonEmpty, name: nonEmpty, version: nonEmpty })).optional(),
  }),
  async run({ path, charts = [] }, context) {
    const { workspace } = context;
    const chart = workspace.display(await workspace.resolve(path));
    const before = await dependenciesIn(workspace, chart, LOCKS);

    const requirements = join(chart, "requirements.yaml");
    const declaration = (await exists(workspace, requirements)) ? requirements : join(chart, "Chart.yaml");
    await editText(workspace, declaration, (text) => charts.reduce(setVersion, text));
    await withScratch(context, (scratch) => fetchDependencies("update", chart, scratch, context));

    const changes = describeChanges(before, await dependenciesIn(workspace, chart, LOCKS));
    return changed(`Updated chart dependencies for ${path}`, changes);
  },
});

/** In every entry for that chart, since one may be listed under several aliases. */
function setVersion(text: string, { repository, name, version }: Dependency): string {
  const bare = (url: string): string => url.replace(/\/+$/, "");
  const indexes = valuesAt(parseStrictly(text), "dependencies").flatMap((entry, index) =>
    stringAt(entry, "name") === name && bare(stringAt(entry, "repository")) === bare(repository) ? index : [],
  );
  if (indexes.length === 0) throw new Error(`it has no dependency ${name} from ${repository}`);
  return indexes.reduce(
    (edited, index) => updateYaml(edited, `dependencies.${index}.version`, version),
    text,
  );
}

function describeChanges(before: readonly Dependency[], after: readonly Dependency[]): string[] {
  const versions = (lock: readonly Dependency[], name: string): string =>
    [...new Set(lock.filter((entry) => entry.name === name).map(({ version }) => version))].join(", ");
  return [...new Set([...after, ...before].map(({ name }) => name))].flatMap((name) => {
    const [old, current] = [versions(before, name), versions(after, name)];
    return old === current ? [] : `${name}: ${old && `${old} -> `}${current || "removed"}`;
  });
}
