import type { Validate } from "@slipway/resources";
import { contextNamespace } from "../kubeconfig.ts";
import type { CommonOptions } from "../options.ts";
import { exitWhenOutputFails, print, serialised } from "../terminal/output.ts";
import { coloursFor } from "../terminal/text.ts";
import { check, type LocatedFinding } from "./check.ts";
import { readPaths } from "./files.ts";
import { linesOf } from "./report.ts";

export interface LintOptions extends CommonOptions {
  readonly cluster?: boolean;
  readonly allNamespaces?: boolean;
}

/** With both files and a cluster, the files are checked, and may refer to what is in the cluster. */
export async function lint(
  paths: readonly string[],
  options: LintOptions,
  validators: readonly Validate[],
): Promise<void> {
  const namespace =
    options.namespace || (options.cluster ? contextNamespace(process.env, options) : undefined);
  const files = paths.length > 0 ? await readPaths(paths, namespace) : undefined;
  const live = options.cluster
    ? await (await import("./cluster.ts")).readCluster(options, options.allNamespaces ? undefined : namespace)
    : undefined;

  const others = [...(live?.others ?? []), ...(files ? (live?.entries ?? []) : [])];
  const checked = check(
    (files ?? live)?.entries ?? [],
    { others, isComplete: live?.isComplete ?? (() => false) },
    validators,
  );
  const isError = ({ severity }: LocatedFinding): boolean => severity === "fault";
  const findings = [...(live?.findings ?? []), ...(files?.findings ?? []), ...checked.flat()].toSorted(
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
