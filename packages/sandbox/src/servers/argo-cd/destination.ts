import { type KubeClient, sameJson } from "@slipway/kube";
import { type ApplicationResource, Deployment, Job, Rollout } from "@slipway/resources";
import type { Manifest } from "@slipway/install";
import { applyManifest, kindOf } from "../../cluster/install.ts";
import { deploymentHealth, type Health, rolloutHealth, worstOf } from "./health.ts";
import type { Target } from "./source.ts";

const FIELD_MANAGER = "argocd-stand-in";

export interface Comparison {
  readonly resources: readonly ApplicationResource[];
  readonly health: Health;
}

/** What one Application has in the cluster. */
export class Destination {
  readonly #client: KubeClient;
  readonly #applied = new Map<string, Manifest>();

  constructor(client: KubeClient) {
    this.#client = client;
  }

  /** For a hook or a namespace, which is neither compared nor pruned. */
  applyUntracked(manifest: Manifest): Promise<void> {
    return applyManifest(this.#client, manifest, FIELD_MANAGER);
  }

  async apply(manifest: Manifest): Promise<void> {
    await this.applyUntracked(manifest);
    this.#applied.set(idOf(manifest), manifest);
  }

  async delete(manifest: Manifest): Promise<void> {
    await this.#client.delete(kindOf(manifest), manifest.metadata, { propagationPolicy: "Background" });
    this.#applied.delete(idOf(manifest));
  }

  /** What was applied, and is not among these. */
  besides(manifests: readonly Manifest[]): Manifest[] {
    const wanted = new Set(manifests.map(idOf));
    return [...this.#applied.values()].filter((each) => !wanted.has(idOf(each)));
  }

  async hookResult({ metadata }: Manifest): Promise<Pick<ApplicationResource, "hookPhase" | "message">> {
    const conditions = (await this.#client.get(Job, metadata))?.status?.conditions;
    const end = conditions?.find(({ type }) => type === "Complete" || type === "Failed");
    if (end === undefined) return { hookPhase: "Running" };
    return { hookPhase: end.type === "Failed" ? "Failed" : "Succeeded", message: end.message ?? "" };
  }

  /** The health is that of what is there, even if the sources cannot be read. No resource has one of its own. */
  async compare(target: Target): Promise<Comparison> {
    const manifests = "error" in target ? [] : target.manifests;
    const resources = [
      ...manifests.map((each) => ({
        ...resourceOf(each),
        status: sameJson(each, this.#applied.get(idOf(each))) ? "Synced" : "OutOfSync",
      })),
      ...this.besides(manifests).map((each) => ({
        ...resourceOf(each),
        status: "error" in target ? "Unknown" : "OutOfSync",
        requiresPruning: true,
      })),
    ];
    if (this.#applied.size === 0 && manifests.length > 0) return { resources, health: "Missing" };
    const healths = await Promise.all([...this.#applied.values()].map((each) => this.#healthOf(each)));
    return { resources, health: worstOf(healths) };
  }

  async #healthOf({ kind, metadata }: Manifest): Promise<Health> {
    if (kind === "Rollout") return rolloutHealth(await this.#client.get(Rollout, metadata));
    if (kind === "Deployment") return deploymentHealth(await this.#client.get(Deployment, metadata));
    return "Healthy";
  }
}

export function resourceOf(manifest: Manifest): ApplicationResource & { readonly version: string } {
  const { group, version, kind } = kindOf(manifest);
  const { namespace = "", name } = manifest.metadata;
  return { group, version, kind, namespace, name };
}

function idOf(manifest: Manifest): string {
  return JSON.stringify(resourceOf(manifest));
}
