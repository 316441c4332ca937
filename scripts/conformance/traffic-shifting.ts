import { type Pod, RELEASE_LABEL, TRAFFIC_LABEL, type TrafficTarget } from "@slipway/resources";
import { type Address, foldWeights, shift } from "@slipway/traffic/shifting";
import { z } from "zod";

const answer = { out: z.looseObject({}), exact: z.looseObject({}).optional() };

const weightsLine = z.object({
  ...answer,
  fn: z.literal("weights"),
  targets: z.array(
    z.object({
      name: z.string(),
      release: z.string().nullable(),
      clusters: z.array(z.tuple([z.string(), z.uint32()])),
    }),
  ),
});

const shiftLine = z.object({
  ...answer,
  fn: z.literal("shift"),
  cluster: z.string(),
  release: z.string(),
  weights: z.record(z.string(), z.record(z.string(), z.int().nonnegative())),
  pods: z.record(z.string(), z.string().regex(/^\s*([edux][RN-]\d+\s*)*$/)),
  extra: z.array(z.tuple([z.string().nullable(), z.string().nullable(), z.boolean()])).default([]),
});

const line = z.discriminatedUnion("fn", [weightsLine, shiftLine]);

const TRAFFIC_VALUES: Readonly<Record<string, string>> = { e: "enabled", d: "disabled", x: "other" };
const NO_RELEASE = "_";

/** Runs one line of `traffic-shifting.jsonl` through the production core. Throws if the line is malformed. */
export function checkTrafficShifting(vector: unknown): { actual: unknown; expected: unknown } {
  const given = line.parse(vector);
  return {
    actual: given.fn === "weights" ? folded(given) : shifted(given),
    expected: given.exact ?? given.out,
  };
}

function folded({ targets }: z.infer<typeof weightsLine>): object {
  const fold = foldWeights(
    targets.map(({ name, release, clusters }): TrafficTarget => ({
      ...objectOf(name, release === null ? {} : { [RELEASE_LABEL]: release }),
      spec: { clusters: clusters.map(([cluster, weight]) => ({ name: cluster, weight })) },
    })),
  );
  if ("error" in fold) return { error: fold.error };
  return {
    weights: Object.fromEntries(
      [...fold.weights].map(([cluster, releases]) => [cluster, Object.fromEntries(releases)]),
    ),
  };
}

function shifted({ cluster, release, weights, pods: runs, extra }: z.infer<typeof shiftLine>): object {
  const members = Object.entries(runs).flatMap(([owner, text]) => podsIn(owner, text));
  const addresses: Address[] = [
    ...members.flatMap(({ pod, listed }) =>
      listed === "-" ? [] : [{ targetRef: { kind: "Pod", name: pod.metadata.name }, ready: listed === "R" }],
    ),
    ...extra.map(([kind, name, ready]) => ({
      targetRef: kind === null ? undefined : { kind, name: name ?? "" },
      ready,
    })),
  ];
  const table = new Map(
    Object.entries(weights).map(([name, releases]) => [name, new Map(Object.entries(releases))]),
  );
  const { moves, ...counts } = shift(release, table, {
    cluster,
    pods: members.map(({ pod }) => pod),
    addresses,
  });
  const indices = (pods: readonly Pod[]): number[] =>
    pods.map(({ metadata }) => Number(metadata.name.slice(release.length + 1)));
  return {
    ...counts,
    ...(moves.enable.length > 0 && { enabled: indices(moves.enable) }),
    ...(moves.disable.length > 0 && { disabled: indices(moves.disable) }),
  };
}

/** A run such as `eR3` is a label, a place in the endpoints, and a count. */
function podsIn(release: string, runs: string): { pod: Pod; listed: string }[] {
  return [...runs.matchAll(/([edux])([RN-])(\d+)/g)]
    .flatMap(([, label = "", listed = "", count]) =>
      Array.from({ length: Number(count) }, () => ({ label, listed })),
    )
    .map(({ label, listed }, index) => {
      const traffic = TRAFFIC_VALUES[label];
      const labels = {
        ...(release !== NO_RELEASE && { [RELEASE_LABEL]: release }),
        ...(traffic !== undefined && { [TRAFFIC_LABEL]: traffic }),
      };
      return { listed, pod: { ...objectOf(`${release}-${index}`, labels), spec: { containers: [] } } };
    });
}

function objectOf(name: string, labels: Record<string, string>): Omit<Pod, "spec" | "status"> {
  return {
    apiVersion: "",
    kind: "",
    metadata: { namespace: "ns", name, labels, uid: name, resourceVersion: "1", creationTimestamp: "" },
  };
}
