// Checks that Slipway supports an object, with the templates and tasks that it uses.
import { ApiError, type KubeClient } from "@slipway/kube";
import {
  type CheckCredentials,
  type KubeObject,
  namespaceOf,
  type SecretSource,
  stringsIn,
  type Validate,
  warningAt,
} from "@slipway/resources";
import { check, type Entry, type LocatedFinding } from "../lint/check.ts";
import { readCluster } from "../lint/cluster.ts";

/** The checks that the services export. */
export interface Checks {
  readonly validators: readonly Validate[];
  readonly credentials: readonly CheckCredentials[];
}

const USED_KINDS = /(AnalysisTemplate|PromotionTask)$/;
const REFERENCE_FIELD = /\.(templateName|task\.name|analysisTemplates\.\d+\.name)$/;

export async function findingsAbout(
  object: KubeObject,
  client: KubeClient,
  options: Omit<SecretSource, "list">,
  checks: Checks,
): Promise<LocatedFinding[]> {
  const live = await readCluster(client, namespaceOf(object));
  const all = [...live.entries, ...live.others];
  const used = usedBy(object, all);
  const findings = (await check(used, { ...live, others: all }, checks.validators)).flat();

  const secretSource = { ...options, list: client.list.bind(client) };
  for (const { object: each } of used) {
    const found = await Promise.all(checks.credentials.map((checkOne) => checkOne(each, secretSource))).catch(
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
      ...found.flat().map((finding) => ({ ...finding, kind: each.kind, name: each.metadata.name })),
    );
  }
  return [...live.findings(), ...findings];
}

function usedBy(object: KubeObject, all: readonly Entry[]): Entry[] {
  const reached = new Set<Entry>([{ object }]);
  for (const { object: user } of reached)
    for (const [path, name] of stringsIn((user as { spec?: object }).spec, ["spec"]))
      if (REFERENCE_FIELD.test(path.join(".")))
        for (const entry of all)
          if (USED_KINDS.test(entry.object.kind) && entry.object.metadata.name === name) reached.add(entry);
  return [...reached];
}
