import type { Validate } from "@slipway/resources";
import { contextNamespace } from "../kubeconfig.ts";
import type { CommonOptions } from "../options.ts";
import { exitWhenOutputFails, print, serialised } from "../terminal/output.ts";
import { coloursFor } from "../terminal/text.ts";
import { check, type Entry, type LocatedFinding } from "./check.ts";
import { readPaths } from "./files.ts";
import { linesOf } from "./report.ts";

export interface LintOptions extends CommonOptions {
  readonly cluster?: boolean;
  readonly allNamespaces?: boolean;
  readonly filename?: readonly string[];
  readonly exclude?: readonly string[];
}

const OFFLINE = { others: [], isComplete: () => false };

/** With both files and a cluster, the files are checked, and may refer to what is in the cluster. */
export async function lint(
  paths: readonly string[],
  options: LintOptions,
  validators: readonly Validate[],
): Promise<void> {
  const namespace =
    options.namespace || (options.cluster ? contextNamespace(process.env, options) : undefined);
  const files = paths.length > 0 ? await readPaths(paths, namespace, options.exclude) : undefined;
  const { checked, unchecked } = options.cluster
    ? await checkWithCluster(files?.entries, namespace, options, validators)
    : { checked: await check(files?.entries ?? [], OFFLINE, validators), unchecked: [] };
  const isError = ({ severity }: LocatedFinding): boolean => severity === "fault";
  const findings = [...unchecked, ...(files?.findings ?? []), ...checked.flat()].toSorted(
    (a, b) => (a.file ?? "").localeCompare(b.file ?? "") || (a.line ?? 0) - (b.line ?? 0),
  );
  const report = {
    objects: checked.length,
    sound: checked.filter((each) => !each.some(isError)).length,
    findings,
  };

  if (findings.some(isError)) process.exitCode = 1;
  exitWhenOutputFails();
  const colours = coloursFor(process.stdout, process.env);
  await print(
    options.output ? serialised(report, options.output) : linesOf(report, !files, colours).join("\n"),
  );
}

async function checkWithCluster(
  inFiles: readonly Entry[] | undefined,
  namespace: string | undefined,
  options: LintOptions,
  validators: readonly Validate[],
): Promise<{ checked: LocatedFinding[][]; unchecked: LocatedFinding[] }> {
  const [{ readCluster }, { clientOf }] = await Promise.all([
    import("./cluster.ts"),
    import("../through-cluster.ts"),
  ]);
  const client = clientOf(options);
  try {
    const live = await readCluster(client, options.allNamespaces ? undefined : namespace);
    const others = [...live.others, ...(inFiles ? live.entries : [])];
    const checked = await check(inFiles ?? live.entries, { ...live, others }, validators);
    return { checked, unchecked: live.findings() };
  } finally {
    client.disconnect();
  }
}
