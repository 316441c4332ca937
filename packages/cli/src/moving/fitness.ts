// Whether Slipway could do all that an object asks for, with the templates and tasks that it uses.
import { ApiError, type KubeClient } from "@slipway/kube";
import { type KubeObject, namespaceOf, stringsIn, warningAt } from "@slipway/resources";
import { check, type Entry, type LocatedFinding } from "../lint/check.ts";
import { readCluster } from "../lint/cluster.ts";
import type { Checks } from "./commands.ts";
import type { MigrateOptions } from "./migrate.ts";

const USED_KINDS = /(AnalysisTemplate|PromotionTask)$/;
const NAMING_ONE = /\.(templateName|task\.name|analysisTemplates\.\d+\.name)$/;

export async function findingsAbout(
  object: KubeObject,
  client: KubeClient,
  options: MigrateOptions,
  checks: Checks,
): Promise<LocatedFinding[]> {
  const live = await readCluster(options, namespaceOf(object));
  const all = [...live.entries, ...live.others];
  const used = usedBy(object, all);
  const findings = check(used, { ...live, others: all }, checks.validators).flat();

  const vault = { ...options, list: client.list.bind(client) };
  for (const { object: each } of used) {
    const remarks = await Promise.all(checks.credentials.map((checkOne) => checkOne(each, vault))).catch(
      (error: unknown) => {
        if (!(error instanceof ApiError) || error.status !== 403) throw error;
        return [
          [
            warningAt(
              "",
              "its credentials are not checked, since you may not list Secrets in every namespace",
            ),
          ],
        ];
      },
    );
    findings.push(
      ...remarks.flat().map((remark) => ({ ...remark, kind: each.kind, name: each.metadata.name })),
    );
  }
  return [...live.findings, ...findings];
}

function usedBy(object: KubeObject, all: readonly Entry[]): Entry[] {
  const reached = new Set<Entry>([{ object }]);
  for (const { object: user } of reached)
    for (const [path, name] of stringsIn((user as { spec?: object }).spec, ["spec"]))
      if (NAMING_ONE.test(path.join(".")))
        for (const entry of all)
          if (USED_KINDS.test(entry.object.kind) && entry.object.metadata.name === name) reached.add(entry);
  return [...reached];
}
