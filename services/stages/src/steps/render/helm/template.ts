import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { namespaceOf } from "@slipway/resources";
import { z } from "zod";
import { TerminalError } from "../../../model/terminal-error.ts";
import { statOf, write } from "../../workspace/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { nonEmpty } from "../../files/fields.ts";
import { defineStep } from "../../step.ts";
import { isOneFile, writeFiles } from "../manifests.ts";
import { withScratch } from "../scratch.ts";
import { chartTask, oneFileTask, splitByResourceTask, splitByTemplateTask, valuesTask } from "../tasks.ts";
import { checkValuesPath } from "./chart.ts";
import { fetchDependencies } from "./dependencies.ts";

/** Kargo's default. Helm's own changes with its version, and would change what is rendered. */
const KUBE_VERSION = "1.20.0";

const option = z.boolean().optional();
const schema = z.strictObject({
  path: nonEmpty,
  outPath: nonEmpty,
  outLayout: z.enum(["helm", "flat"]).optional(),
  releaseName: z
    .string()
    .regex(/^[a-z0-9][-a-z0-9.]*$/, "must be lower-case letters, digits, dots and dashes"),
  useReleaseName: option,
  namespace: z.string().optional(),
  valuesFiles: z.array(nonEmpty).optional(),
  ignoreMissingValueFiles: option,
  setValues: z.array(z.strictObject({ key: nonEmpty, value: z.string(), literal: option })).optional(),
  buildDependencies: option,
  includeCRDs: option,
  disableHooks: option,
  skipTests: option,
  kubeVersion: z.string().optional(),
  apiVersions: z.array(nonEmpty).optional(),
});
type Config = z.infer<typeof schema>;

export const helmTemplate = defineStep({
  isLocal: true,
  refusesNil: true,
  config: schema,
  async run(config, context) {
    const { workspace, offload } = context;
    const chart = await workspace.resolve(config.path);
    const valuesFiles = await valuesFileArguments(config, workspace);
    const { args, files } = await offload(valuesTask, config.setValues ?? []);

    const stream = await withScratch(context, async (scratch) => {
      // An archive brings its dependencies with it.
      if (config.buildDependencies && (await statOf(chart))?.isDirectory()) {
        await fetchDependencies("build", workspace.display(chart), scratch, context);
      }
      await offload(chartTask, { workspace: workspace.dir, path: config.path });
      for (const [name, text] of files) await writeFile(join(scratch.dir, name), text, { mode: 0o600 });
      return scratch.run("helm", [
        "template",
        config.releaseName,
        chart,
        ...flags(config, namespaceOf(context.promotion)),
        ...valuesFiles,
        ...args,
      ]);
    });

    if (isOneFile(config.outPath)) await write(workspace, config.outPath, await offload(oneFileTask, stream));
    else if (config.outLayout === "flat") {
      await writeFiles(workspace, config.outPath, await offload(splitByResourceTask, stream));
    } else {
      const releaseDir = config.useReleaseName ? config.releaseName : undefined;
      await writeFiles(workspace, config.outPath, await offload(splitByTemplateTask, { stream, releaseDir }));
    }
    return { status: "Succeeded" };
  },
});

function flags(
  { namespace, kubeVersion, apiVersions = [], includeCRDs, disableHooks, skipTests }: Config,
  project: string,
): string[] {
  return [
    `--namespace=${namespace || project}`,
    `--kube-version=${kubeVersion || KUBE_VERSION}`,
    ...apiVersions.map((version) => `--api-versions=${version}`),
    includeCRDs && "--include-crds",
    disableHooks && "--no-hooks",
    skipTests && "--skip-tests",
  ].flatMap((flag) => flag || []);
}

async function valuesFileArguments(config: Config, workspace: Workspace): Promise<string[]> {
  const args: string[] = [];
  for (const path of config.valuesFiles ?? []) {
    if (/^\w+:\/\//.test(path)) throw new TerminalError("a URL as a values file is not supported");
    const file = await workspace.resolve(path);
    checkValuesPath(workspace.display(file));
    if (await statOf(file)) args.push(`--values=${file}`);
    else if (!config.ignoreMissingValueFiles) throw new TerminalError(`${path} does not exist`);
  }
  return args;
}
