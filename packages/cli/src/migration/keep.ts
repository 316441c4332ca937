// Keeps what Slipway needs from being deleted with another tool's installation.
import { crdManifests } from "@slipway/install";
import { mergePatch } from "@slipway/kube";
import {
  AnalysisTemplate,
  ConfigMap,
  Deployment,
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
  const ofChart = (kind: Kind): Promise<KubeObject[]> =>
    findAll(client, kind, (object) => isOfChart(object, chart));
  const named = (kind: Kind, name: string): Promise<KubeObject[]> =>
    client.list(kind, { fieldSelector: `metadata.name=${name}` });

  const members: KubeObject[] = [];
  async function keep(kind: Kind, objects: readonly KubeObject[]): Promise<void> {
    members.push(...objects);
    for (const object of objects) {
      const annotations = mergePatch(object.metadata.annotations, withKept(object.metadata.annotations));
      if (annotations)
        await steps.change(`${placeOf(object)}: marked to be kept`, () =>
          client.patch(kind, object.metadata, { metadata: { annotations } }),
        );
    }
  }
  for (const { metadata } of crdManifests())
    if (metadata.name.endsWith(`.${chart.group}`)) await keep(Crd, await named(Crd, metadata.name));
  await keep(Namespace, await ofChart(Namespace));

  // A team can have settings of the same names in its own namespace, and those are not the tool's.
  const homes = new Set((await ofChart(Deployment)).map(({ metadata }) => metadata.namespace));
  const isTools = (object: KubeObject): boolean =>
    isOfChart(object, chart) || homes.has(object.metadata.namespace);
  for (const [kind, name] of chart.settings) await keep(kind, (await named(kind, name)).filter(isTools));

  // A release may have none of those, if its CRDs were adopted. Its ClusterRoles also show that it is still installed.
  for (const [release, member] of releasesOf([...members, ...(await ofChart(ClusterRole))], chart))
    await keepInRelease(release, member, chart, steps);
}

function isOfChart({ metadata: { labels = {} } }: KubeObject, { name }: Chart): boolean {
  return (
    labels["app.kubernetes.io/name"] === name ||
    /^(.+?)-v?\d/.exec(labels["helm.sh/chart"] ?? "")?.[1] === name
  );
}

/** Each release, with the last of its objects. A tenant can write any annotation, so it counts only in that namespace. */
function releasesOf(objects: readonly KubeObject[], chart: Chart): [Ref, KubeObject][] {
  const byKey = new Map<string, [Ref, KubeObject]>();
  for (const object of objects) {
    const [release, { namespace }] = [releaseOf(object), object.metadata];
    if (release && (!namespace || (namespace === release.namespace && isOfChart(object, chart))))
      byKey.set(keyOf(release), [release, object]);
  }
  return [...byKey.values()];
}

/** `member` is one of the release's objects: a ClusterRole if it has one, and a CRD only if it has nothing else. */
async function keepInRelease(release: Ref, member: KubeObject, chart: Chart, steps: Steps): Promise<void> {
  const title = `the Helm release ${keyOf(release)}`;
  const remedy = `the annotation ${RESOURCE_POLICY}: keep, through the release's values or a post-renderer`;
  const record = await readRecord(release, steps.client);
  if (record === undefined) {
    if (member.kind !== ClusterRole.kind) return;
    throw new Error(
      `${title} has no record in the cluster. Before uninstalling it, give its CRDs and namespaces ${remedy}`,
    );
  }

  // A release that has only the tool's CRDs is another chart's, such as Slipway's own.
  const { manifest, marked } = markKept(record.contents.manifest, (object) =>
    object.kind === Crd.kind
      ? object.metadata.name.endsWith(`.${chart.group}`)
      : isOfChart(member, chart) && isNeeded(object, release, chart),
  );
  if (marked.length === 0) return;
  const titles = marked.map(titleOf).join(", ");
  if (member.metadata.labels?.[FLUX_RELEASE])
    throw new Error(`uninstalling ${title} would delete ${titles}, and Flux manages it. Give each ${remedy}`);
  await steps.change(`${title}: will keep ${titles}`, () => writeManifest(record, manifest, steps.client));
}

/** Whether to keep one of a release's objects. A chart's values can add any, such as Projects and credentials. */
function isNeeded({ apiVersion, kind, metadata }: KubeObject, release: Ref, chart: Chart): boolean {
  const isOfGroup = (group: string): boolean => apiVersion.startsWith(`${group}/`);
  if (kind === Namespace.kind || [chart.group, AnalysisTemplate.group].some(isOfGroup)) return true;
  if (kind !== Secret.kind && kind !== ConfigMap.kind) return false;
  // The tool's own are in the release's namespace. Any elsewhere is a Project's, or shared.
  return (
    chart.settings.some(([, name]) => name === metadata.name) ||
    metadata.labels?.[KARGO.credentialType] !== undefined ||
    (metadata.namespace || release.namespace) !== release.namespace
  );
}
