// Keeps what Slipway needs from being deleted with another tool's installation.
import { crdManifests } from "@slipway/install";
import { mergePatch } from "@slipway/kube";
import {
  ConfigMap,
  KARGO,
  keyOf,
  type Kind,
  type KubeObject,
  Namespace,
  type Ref,
  Role,
  Secret,
} from "@slipway/resources";
import { Crd } from "./crds.ts";
import { markKept, readRecord, releaseOf, writeManifest } from "./helm-release.ts";
import { RESOURCE_POLICY, withKept } from "./kept.ts";
import { findAll, placeOf, type Steps, titleOf } from "./steps.ts";

export interface Chart {
  readonly name: string;
  /** The API group of the tool's kinds. */
  readonly group: string;
  /** What the chart makes and Slipway goes on reading, apart from CRDs and namespaces. */
  readonly settings: readonly (readonly [kind: Kind, name: string])[];
}

const ClusterRole: Kind = { ...Role, kind: "ClusterRole", plural: "clusterroles", namespaced: false };
const FLUX_RELEASE = "helm.toolkit.fluxcd.io/name";

/** Marks the objects themselves, which is what Argo CD reads, and then the records of their Helm releases. */
export async function keepNeeded(chart: Chart, steps: Steps): Promise<void> {
  const { client } = steps;
  const isOfChart = ({ metadata: { labels = {} } }: KubeObject): boolean =>
    labels["app.kubernetes.io/name"] === chart.name ||
    /^(.+?)-v?\d/.exec(labels["helm.sh/chart"] ?? "")?.[1] === chart.name;
  const crds = crdManifests()
    .map(({ metadata }) => metadata.name)
    .filter((name) => name.endsWith(`.${chart.group}`));

  const needed: KubeObject[] = [];
  async function keep(kind: Kind, objects: readonly KubeObject[]): Promise<void> {
    needed.push(...objects);
    for (const object of objects) {
      const annotations = mergePatch(object.metadata.annotations, withKept(object.metadata.annotations));
      if (annotations)
        await steps.change(`${placeOf(object)}: marked to be kept`, () =>
          client.patch(kind, object.metadata, { metadata: { annotations } }),
        );
    }
  }
  await keep(Namespace, await findAll(client, Namespace, isOfChart));
  for (const [kind, name] of [...crds.map((each) => [Crd, each] as const), ...chart.settings])
    await keep(kind, await client.list(kind, { fieldSelector: `metadata.name=${name}` }));

  // A release may have none of those, if its CRDs were adopted. Its ClusterRoles also show that it is still installed.
  const roles = await findAll(client, ClusterRole, isOfChart);
  const byRelease = new Map<string, [Ref, KubeObject]>();
  for (const object of [...needed, ...roles]) {
    const release = releaseOf(object);
    if (release) byRelease.set(keyOf(release), [release, object]);
  }
  for (const [release, object] of byRelease.values()) await keepInRelease(release, object, chart, steps);
}

/** `member` is one of the release's objects, and a ClusterRole if it has one. */
async function keepInRelease(release: Ref, member: KubeObject, chart: Chart, steps: Steps): Promise<void> {
  const title = `the Helm release ${keyOf(release)}`;
  const remedy = `give it the annotation ${RESOURCE_POLICY}: keep through the release's values or a post-renderer`;
  const record = await readRecord(release, steps.client);
  if (record === undefined) {
    if (member.kind !== ClusterRole.kind) return;
    throw new Error(
      `${title} has no record in a Secret. Before uninstalling it, take each CRD and namespace, and ${remedy}`,
    );
  }

  const { manifest, marked } = markKept(record.contents.manifest, (object, all) =>
    isNeeded(object, all, chart),
  );
  if (marked.length === 0) return;
  const titles = marked.map(titleOf).join(", ");
  if (member.metadata.labels?.[FLUX_RELEASE])
    throw new Error(
      `uninstalling ${title} would delete ${titles}, and Flux manages it. Take each, and ${remedy}`,
    );
  await steps.change(`${title}: will keep ${titles}`, () => writeManifest(record, manifest, steps.client));
}

/** Whether to keep one of a release's objects. A chart's values can add any, such as Projects and credentials. */
function isNeeded(object: KubeObject, all: readonly KubeObject[], chart: Chart): boolean {
  const { apiVersion, kind, metadata } = object;
  if (kind === Crd.kind) return metadata.name.endsWith(`.${chart.group}`);
  if (kind === Namespace.kind || apiVersion.startsWith(`${chart.group}/`)) return true;
  if (kind !== Secret.kind && kind !== ConfigMap.kind) return false;
  return (
    chart.settings.some(([, name]) => name === metadata.name) ||
    metadata.labels?.[KARGO.credentialType] !== undefined ||
    all.some((each) => each.kind === Namespace.kind && each.metadata.name === metadata.namespace)
  );
}
