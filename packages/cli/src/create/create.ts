import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { collectionPath } from "@slipway/kube";
import {
  AnalysisRun,
  AnalysisTemplate,
  apiVersionOf,
  type Argument,
  ClusterAnalysisTemplate,
  Experiment,
  INSTANCE_ID_LABEL,
  type Kind,
  type KubeObject,
  Rollout,
} from "@slipway/resources";
import { templateIn } from "../analysis/template-file.ts";
import type { DirectSession } from "../direct.ts";
import { readManifests } from "../manifests.ts";
import { print, serialised } from "../terminal/output.ts";

export interface RunOptions {
  readonly from?: string;
  readonly fromFile?: string;
  readonly global?: boolean;
  readonly name?: string;
  readonly generateName?: string;
  readonly instanceId?: string;
  readonly argument?: readonly Argument[];
}

export interface Manifest {
  readonly kind: Kind;
  readonly body: {
    readonly apiVersion?: string;
    readonly kind?: string;
    readonly metadata?: { readonly namespace?: string };
  };
}

const KINDS: readonly Kind[] = [Rollout, Experiment, AnalysisRun, AnalysisTemplate, ClusterAnalysisTemplate];

/** Reads them all first, so that a fault in one file creates nothing. */
export async function manifestsIn(paths: readonly string[], toWatch = false): Promise<Manifest[]> {
  const manifests = (await Promise.all(paths.map(read))).flat();
  if (
    toWatch &&
    (manifests.length > 1 || !manifests.every(({ kind }) => kind === Rollout || kind === Experiment))
  )
    throw new Error("--watch needs one Rollout or one Experiment, so nothing was created");
  return manifests;
}

export async function create(
  { client, namespace, format }: DirectSession,
  { kind, body }: Manifest,
): Promise<KubeObject> {
  const created = await client.call<KubeObject>({
    method: "POST",
    path: collectionPath(kind, kind.namespaced ? body.metadata?.namespace || namespace : undefined),
    query: { fieldValidation: "Strict" },
    body,
  });
  const line = `${kind.kind.toLowerCase()}.${kind.group}/${created.metadata.name} created`;
  await print(format ? serialised(created, format) : line);
  return created;
}

export async function createRun(session: DirectSession, options: RunOptions): Promise<void> {
  const { name, generateName, instanceId, argument = [] } = options;
  const template = await templateOf(session, options);
  const metadata = {
    ...(name ? { name } : { generateName: generateName || `${template.metadata.name}-` }),
    labels: { ...template.metadata.labels, ...(instanceId && { [INSTANCE_ID_LABEL]: instanceId }) },
  };
  const spec = await session.runSpecOf(template, session.namespace, argument);
  const body = { apiVersion: apiVersionOf(AnalysisRun), kind: AnalysisRun.kind, metadata, spec };
  await create(session, { kind: AnalysisRun, body: body as Manifest["body"] });
}

async function templateOf(
  { client, namespace }: DirectSession,
  { from = "", fromFile, global }: RunOptions,
): Promise<AnalysisTemplate> {
  if (fromFile) {
    const template = templateIn(await bytesOf(fromFile), undefined);
    return { ...template, spec: template.spec ?? {} } as AnalysisTemplate;
  }
  const kind = global ? ClusterAnalysisTemplate : AnalysisTemplate;
  const template = await client.get(kind, global ? { name: from } : { namespace, name: from });
  if (template !== undefined) return template;
  const advice = /\.(?:ya?ml|json)$/.test(from) ? "; for a file, give --from-file" : "";
  throw new Error(
    `there is no ${kind.kind} "${from}"${global ? "" : ` in namespace "${namespace}"`}${advice}`,
  );
}

async function read(path: string): Promise<Manifest[]> {
  const { manifests, parseErrors } = readManifests(await bytesOf(path));
  const fatal = parseErrors.find(({ isFatal }) => isFatal);
  if (fatal) throw new Error(`${path}:${fatal.line}: ${fatal.message}`);
  if (manifests.length === 0) throw new Error(`${path} holds no object`);
  return manifests.map(({ value }) => {
    const body = (value ?? {}) as Manifest["body"];
    const kind = KINDS.find((each) => each.kind === body.kind && apiVersionOf(each) === body.apiVersion);
    if (kind !== undefined) return { kind, body };
    throw new Error(
      `${path}: create takes only Argo Rollouts' kinds, and not ${body.apiVersion} ${body.kind}; use kubectl create`,
    );
  });
}

function bytesOf(path: string): Promise<Buffer> {
  if (path === "-") return buffer(process.stdin);
  return readFile(path).catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`cannot read ${path} (${cause.code})`, { cause });
  });
}
