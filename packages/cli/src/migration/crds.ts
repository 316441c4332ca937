import { gunzipSync, gzipSync } from "node:zlib";
import { type KubeClient, objectPath } from "@slipway/kube";
import type { Kind, KubeObject, StringMap } from "@slipway/resources";
import { crdManifests, type Manifest } from "@slipway/install";
import { KEPT } from "./kept.ts";
import { type MigrationOptions, Steps } from "./steps.ts";

export interface AdoptOptions extends MigrationOptions {
  readonly back?: boolean;
  readonly release: string;
  readonly slipwayNamespace: string;
}

interface Contents {
  readonly labels?: StringMap | undefined;
  readonly annotations?: StringMap | undefined;
  readonly managedFields?: unknown;
  readonly spec: { readonly versions: readonly { readonly name: string }[] };
}

type Crd = KubeObject &
  Pick<Contents, "spec"> & { readonly status?: { readonly storedVersions?: readonly string[] } };

export const Crd: Kind<Crd> = {
  group: "apiextensions.k8s.io",
  version: "v1",
  kind: "CustomResourceDefinition",
  plural: "customresourcedefinitions",
  namespaced: false,
};

/** The original CRD, compressed. It is stored on the CRD, so that `--back` needs no local file. */
const ADOPTED_FROM = "slipway/adopted-from";

/** The chart upgrades a CRD only while nobody but Helm has written its spec. */
const BY_HELM = {
  manager: "helm",
  operation: "Apply",
  apiVersion: "apiextensions.k8s.io/v1",
  fieldsType: "FieldsV1",
  fieldsV1: { "f:spec": { "f:versions": {} } },
};
const TIMEOUT_MS = 60_000;

export function adopt(names: readonly string[], options: AdoptOptions): Promise<void> {
  const isNamed = ({ metadata }: Manifest, name: string): boolean =>
    metadata.name === name || metadata.name.replace(/^\w+\./, "") === name;
  const all = crdManifests();
  const unknown = names.find((name) => !all.some((crd) => isNamed(crd, name)));
  if (unknown !== undefined) throw new Error(`Slipway has no CRD or group named "${unknown}"`);
  const chosen = all.filter((crd) => names.length === 0 || names.some((name) => isNamed(crd, name)));

  return Steps.take(options, async (steps) => {
    const replacements: [Crd, Contents][] = [];
    for (const ours of chosen) {
      const live = await steps.client.get(Crd, ours.metadata);
      const contents = live && (options.back ? restored(live) : adopted(live, ours, options));
      if (live && contents) replacements.push([live, requireReadable(live, contents)]);
    }
    if (replacements.length === 0)
      await steps.note(`There is no CRD to ${options.back ? "give back" : "adopt"}.`);
    for (const [live, contents] of replacements)
      await steps.change(`${live.metadata.name}: ${options.back ? "restored" : "adopted"}`, () =>
        replace(steps.client, live, contents),
      );
  });
}

function adopted(
  { metadata, spec }: Crd,
  ours: Manifest,
  { release, slipwayNamespace }: AdoptOptions,
): Contents | undefined {
  const owner = { "meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": slipwayNamespace };
  const { "kubectl.kubernetes.io/last-applied-configuration": _, ...annotations } =
    metadata.annotations ?? {};
  if (Object.entries(owner).every(([key, value]) => annotations[key] === value)) return undefined;
  const { labels, managedFields } = metadata as Omit<Contents, "spec">;
  const before =
    annotations[ADOPTED_FROM] ??
    gzipSync(JSON.stringify({ labels, annotations, managedFields, spec })).toString("base64");
  return {
    labels: { "app.kubernetes.io/managed-by": "Helm" },
    annotations: { ...owner, ...KEPT, [ADOPTED_FROM]: before },
    managedFields: [BY_HELM],
    spec: ours["spec"] as Contents["spec"],
  };
}

function restored({ metadata }: Crd): Contents | undefined {
  const saved = metadata.annotations?.[ADOPTED_FROM];
  if (saved === undefined) return undefined;
  const before = JSON.parse(gunzipSync(Buffer.from(saved, "base64")).toString()) as Contents;
  // Slipway's release may list it by now, and would delete it at its next upgrade.
  return { ...before, annotations: { ...before.annotations, "helm.sh/resource-policy": "keep" } };
}

function requireReadable({ metadata, status }: Crd, contents: Contents): Contents {
  const lost = status?.storedVersions?.find(
    (version) => !contents.spec.versions.some(({ name }) => name === version),
  );
  if (lost === undefined) return contents;
  throw new Error(
    `nothing is changed: ${metadata.name} has objects stored as ${lost}, a version that it would lose`,
  );
}

async function replace(
  client: KubeClient,
  live: Crd,
  { spec, managedFields, ...marks }: Contents,
): Promise<void> {
  const {
    apiVersion,
    kind,
    metadata: { name, resourceVersion, finalizers },
  } = live;
  const body = { apiVersion, kind, metadata: { name, resourceVersion, finalizers, ...marks }, spec };
  await client.call({ method: "PUT", path: objectPath(Crd, { name }), body, timeoutMs: TIMEOUT_MS });
  // That write has made this command the fields' manager, with which the next Helm upgrade would conflict.
  await client.patch(Crd, { name }, { metadata: { managedFields } }, { timeoutMs: TIMEOUT_MS });
}
