// What the rendering steps run in a worker.
import { defineTask, type Task } from "@slipway/workers/task";
import { PARSING } from "../workspace/files.ts";
import { Workspace } from "../workspace/workspace.ts";
import { checkChart } from "./helm/chart.ts";
import { type Dependency, lockedDependencies, remoteDependencies, setVersions } from "./helm/declarations.ts";
import { asOneFile, byResource, byTemplate } from "./helm/output.ts";
import { valueArguments } from "./helm/values.ts";
import { audit } from "./kustomize/audit.ts";
import { type Entry, setImages } from "./kustomize/images.ts";
import { replaceReferences } from "./kustomize/replace-references.ts";
import { splitManifests } from "./manifests.ts";

/** A path in the `Workspace` that has this `dir`. */
interface Place {
  readonly workspace: string;
  readonly path: string;
}

export const auditTask = defineTask(
  "checking the kustomization",
  ({ workspace, path }: Place) => audit(new Workspace(workspace), path),
  PARSING,
);

export const replaceReferencesTask = defineTask(
  "replacing the remote references",
  ({ text, paths }: { readonly text: string; readonly paths: ReadonlyMap<string, string> }) =>
    replaceReferences(text, paths),
  PARSING,
);

export const setImagesTask = defineTask(
  "setting the kustomization's images",
  ({ text, entries }: { readonly text: string; readonly entries: readonly Entry[] }) =>
    setImages(text, entries),
  PARSING,
);

export const chartTask = defineTask(
  "checking the chart",
  ({ workspace, path }: Place) => checkChart(new Workspace(workspace), path),
  PARSING,
);

export const dependenciesTask = defineTask(
  "checking the chart's dependencies",
  ({ workspace, path, verb }: Place & { readonly verb: "build" | "update" }) =>
    remoteDependencies(new Workspace(workspace), path, verb),
  PARSING,
);

export const lockTask = defineTask(
  "reading the chart's lock",
  ({ workspace, path }: Place) => lockedDependencies(new Workspace(workspace), path),
  PARSING,
);

export const setVersionsTask = defineTask(
  "setting the dependencies' versions",
  ({ text, charts }: { readonly text: string; readonly charts: readonly Dependency[] }) => ({
    text: setVersions(text, charts),
  }),
  PARSING,
);

export const valuesTask = defineTask("reading setValues", valueArguments);

export const splitTask = defineTask("splitting the rendered output", splitManifests, PARSING);

export const splitByTemplateTask = defineTask(
  "splitting the rendered output by template",
  ({ stream, releaseDir }: { readonly stream: string; readonly releaseDir: string | undefined }) =>
    byTemplate(stream, releaseDir),
  PARSING,
);

export const splitByResourceTask = defineTask(
  "splitting the rendered output by resource",
  byResource,
  PARSING,
);

export const oneFileTask = defineTask("trimming the rendered output", asOneFile, PARSING);

export const RENDER_TASKS: readonly Task[] = [
  auditTask,
  replaceReferencesTask,
  setImagesTask,
  chartTask,
  dependenciesTask,
  lockTask,
  setVersionsTask,
  valuesTask,
  splitTask,
  splitByTemplateTask,
  splitByResourceTask,
  oneFileTask,
];
