// Stores a pod spec in canonical form, for the Rollouts that Argo CD deploys.
//
// Argo CD passes a Rollout's pod spec through Go's types before it compares. With RespectIgnoreDifferences=true it takes
// whatever that changes in the live object for an ignored field, and keeps the whole list that the field is in. So one
// container without `resources` keeps every image from changing.
import { isConflict, type KubeClient, objectPath, sameJson } from "@slipway/kube";
import {
  fieldManagersOf,
  isArgoCdSync,
  isDeleting,
  keyOf,
  type KubeObject,
  ownsField,
  type PodSpec,
  Rollout,
  setAsideReason,
  trackedBy,
  TRACKING_ANNOTATION,
} from "@slipway/resources";
import { canonicalSpec, podTemplateHash } from "../pod-template/index.ts";

/** Self-heal puts a difference back within five minutes. After this many rewrites that lasted no longer, we wait as long. */
const GIVE_UP = { count: 3, withinMs: 6 * 60_000 };

interface Verdict {
  readonly uid: string;
  readonly generation: number | undefined;
  readonly spec: PodSpec | undefined;
}

interface Rewrites {
  readonly hash: string;
  readonly count: number;
  readonly at: number;
}

export class Respelling {
  readonly #client: Pick<KubeClient, "get" | "call">;
  readonly #verdicts = new Map<string, Verdict>();
  readonly #rewrites = new Map<string, Rewrites>();

  constructor(client: Pick<KubeClient, "get" | "call">) {
    this.#client = client;
  }

  /** The pod spec to store, if it differs from the stored one. It is decided once for each generation. */
  async wantedFor(rollout: Rollout, now: number): Promise<PodSpec | undefined> {
    if (trackedBy(rollout) === undefined || isDeleting(rollout) || setAsideReason(rollout)) return undefined;
    const [key, { uid, generation }] = [keyOf(rollout.metadata), rollout.metadata];
    const known = this.#verdicts.get(key);
    if (known?.uid === uid && known.generation === generation) return known.spec;
    if (this.#recentRewrites(rollout, now) >= GIVE_UP.count) return undefined;
    const spec = await this.#decide(rollout);
    this.#verdicts.set(key, { uid, generation, spec });
    return spec;
  }

  /** A write that fails counts as one that was put back, so a policy that refuses it cannot hold the Rollout up. */
  async store(rollout: Rollout, spec: PodSpec, signal: AbortSignal): Promise<void> {
    const [key, { uid, generation, resourceVersion }] = [keyOf(rollout.metadata), rollout.metadata];
    try {
      // A JSON patch, because the canonical form can hold a null, which a merge patch would drop.
      await this.#client.call({
        method: "PATCH",
        kind: Rollout,
        path: objectPath(Rollout, rollout.metadata),
        contentType: "application/json-patch+json",
        body: [
          { op: "replace", path: "/metadata/resourceVersion", value: resourceVersion },
          { op: "replace", path: "/spec/template/spec", value: spec },
        ],
        signal,
      });
    } catch (error) {
      if (!isConflict(error)) this.#countRewrite(rollout);
      this.#verdicts.delete(key);
      throw error;
    }
    // Argo Rollouts' CRD drops nulls and adds defaults, so the write may have left the generation as it was.
    this.#verdicts.set(key, { uid, generation, spec: undefined });
    this.#countRewrite(rollout);
  }

  forget(key: string): void {
    this.#verdicts.delete(key);
    this.#rewrites.delete(key);
  }

  async #decide(rollout: Rollout): Promise<PodSpec | undefined> {
    const { template } = rollout.spec;
    if (!template?.spec?.containers?.length) return undefined;
    const spec = canonicalSpec(template);
    if (sameJson(spec, template.spec)) return undefined;
    // Go writes 1562.5Ki as 1600000, and that as 1600k. A rewrite must never start a new revision.
    if (podTemplateHash({ ...template, spec }) !== hashOf(rollout)) return undefined;
    const stored = await this.#client.get(Rollout, rollout.metadata);
    return stored && isAppliedByArgoCd(stored) ? spec : undefined;
  }

  #countRewrite(rollout: Rollout): void {
    const at = Date.now();
    const count = this.#recentRewrites(rollout, at) + 1;
    this.#rewrites.set(keyOf(rollout.metadata), { hash: hashOf(rollout), count, at });
  }

  #recentRewrites(rollout: Rollout, now: number): number {
    const last = this.#rewrites.get(keyOf(rollout.metadata));
    return last && now - last.at < GIVE_UP.withinMs && last.hash === hashOf(rollout) ? last.count : 0;
  }
}

/** Flux would put a rewrite back, and any other server-side apply would fail on it with a conflict. */
function isAppliedByArgoCd(stored: KubeObject): boolean {
  const managers = fieldManagersOf(stored);
  const isTracked =
    stored.metadata.annotations?.[TRACKING_ANNOTATION] !== undefined ||
    managers.some(({ manager }) => isArgoCdSync(manager));
  const appliers = managers.filter(
    (each) => each.operation === "Apply" && ownsField(each, ["spec", "template", "spec"]),
  );
  return isTracked && appliers.every(({ manager }) => isArgoCdSync(manager));
}

function hashOf({ spec }: Rollout): string {
  return podTemplateHash(spec.template ?? {});
}
