import type { GateProposal, ProposeGate, Validate } from "@slipway/resources";
import { isObjectName } from "@slipway/resources/generated-names";
import { stringify } from "yaml";
import { CliError } from "../cli-error.ts";
import { contextNamespace } from "../kubeconfig.ts";
import { lineOf } from "../lint/report.ts";
import type { CommonOptions } from "../options.ts";
import { exitWhenOutputFails, print, serialised } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";
import { type App, findApp } from "./app.ts";
import type { Document } from "./document.ts";
import { findingsIn } from "./lint.ts";
import { planCanary, WEIGHTS } from "./plan.ts";
import { readCluster, readFiles } from "./read.ts";

export interface InitOptions extends CommonOptions {
  readonly filename?: readonly string[];
  readonly exclude?: readonly string[];
  readonly service?: string;
  readonly prometheus?: string;
  readonly prometheusInCluster?: string;
  readonly duration?: number;
}

/** What `init` uses of the analysis service's code. */
export interface Analysis {
  readonly validate?: Validate;
  readonly proposeGate?: ProposeGate;
}

const WITHOUT_PROMETHEUS = "Give --prometheus URL to have the pods' metrics judge each step.";

export async function init(subject: string, options: InitOptions, analysis: Analysis): Promise<void> {
  const name = deploymentIn(subject);
  const found = options.filename
    ? await readFiles(options.filename, options)
    : await readCluster(options.namespace || contextNamespace(process.env, options), options);
  const app = findApp(name, found, options.service);
  const gate = await gateFor(app, options, analysis);
  const { documents, notes } = planCanary(app, gate);
  await requireSound(documents, app, analysis.validate);

  exitWhenOutputFails();
  await print(
    options.output === "json"
      ? serialised({ apiVersion: "v1", kind: "List", items: documents.map(({ object }) => object) }, "json")
      : documents.map(yamlOf).join("---\n").trimEnd(),
  );
  for (const note of [...found.notes, ...notes]) console.error(printable(note));
}

function deploymentIn(subject: string): string {
  const [, name = ""] = /^(?:(?:deploy|deployments?)(?:\.apps)?\/)?(.*)$/is.exec(subject) ?? [];
  if (!isObjectName(name)) throw new CliError(`"${subject}" names no Deployment; give deployment/NAME`);
  return name;
}

async function gateFor(
  { deployment }: App,
  options: InitOptions,
  { proposeGate }: Analysis,
): Promise<GateProposal> {
  const { prometheus, prometheusInCluster, duration } = options;
  if (!prometheus || proposeGate === undefined) {
    if (prometheusInCluster !== undefined || duration !== undefined)
      throw new Error("--prometheus-in-cluster and --duration need --prometheus");
    return { notes: [WITHOUT_PROMETHEUS] };
  }
  return proposeGate({
    prometheus,
    prometheusInCluster,
    namespace: deployment.metadata.namespace ?? contextNamespace(process.env, options),
    name: deployment.metadata.name,
    matchLabels: deployment.spec.selector.matchLabels ?? {},
    share: WEIGHTS[0] / 100,
    durationMs: duration,
  }).catch((cause: Error) => {
    throw new CliError(cause.message, { cause });
  });
}

/** The Deployment may hold something that a Rollout refuses, and then nothing is printed that could be applied. */
async function requireSound(
  documents: readonly Document[],
  app: App,
  validate: Validate | undefined,
): Promise<void> {
  const findings = await findingsIn(documents, app, validate ? [validate] : []);
  const faults = findings.filter(({ severity }) => severity === "fault");
  if (faults.length > 0)
    throw new Error(`the Rollout would not work:\n${faults.map((fault) => lineOf(fault)).join("\n")}`);
}

/** kubectl reads YAML 1.1, in which a label's value `on` needs quotes. */
function yamlOf({ comment, object }: Document): string {
  return `# ${printable(comment)}\n${stringify(object, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false })}`;
}
