import { messageOf, sleep } from "@slipway/async";
import { findTool } from "@slipway/cluster/find-tool";
import { type KubeClient, sameJson } from "@slipway/kube";
import { type KubeObject, namespaceOf, type ReplacedTool } from "@slipway/resources";
import type { Logger } from "pino";

export interface ScopeOptions {
  readonly client: KubeClient;
  readonly log: Logger;
  readonly replaces: ReplacedTool;
  readonly instanceId: string;
  readonly unlabelled: "auto" | "always" | "never";
}

interface Decision {
  readonly handled: boolean;
  readonly reason: string;
}

/** For unlabelled objects, by namespace. */
type Decisions = ReadonlyMap<string, Decision>;

/** Stands for every namespace that has no decision of its own. */
const CLUSTER = "";
const RECHECK_MS = 10_000;

/** Decides which objects Slipway handles, so that it never works on one that the replaced tool handles. */
export class Scope {
  readonly replaces: ReplacedTool;
  readonly #options: ScopeOptions;
  readonly #listeners = new Set<() => void>();
  /** Empty until the first answer. */
  #unlabelled: Decisions = new Map();
  #hasChecked = false;

  constructor(options: ScopeOptions) {
    this.replaces = options.replaces;
    this.#options = options;
  }

  /** For cluster-scoped objects, and namespaces with no installation of their own. */
  get handlesUnlabelled(): boolean {
    return this.handlesUnlabelledIn(CLUSTER);
  }

  handlesUnlabelledIn(namespace: string | undefined): boolean {
    return this.#unlabelledIn(namespace ?? CLUSTER).handled;
  }

  get unlabelledReason(): string {
    return this.#unlabelledIn(CLUSTER).reason;
  }

  /** Where unlabelled objects are skipped because the replaced tool is installed. "" is the whole cluster. */
  get skippedNamespaces(): string[] {
    if (this.#options.unlabelled !== "auto" || !this.#hasChecked) return [];
    return this.handlesUnlabelled ? [...this.#unlabelled.keys()].filter(Boolean) : [CLUSTER];
  }

  handles(object: KubeObject): boolean {
    return this.decisionFor(object).handled;
  }

  decisionFor(object: KubeObject): Decision {
    const { label, labelNoun } = this.replaces;
    const id = object.metadata.labels?.[label];
    if (id) return { handled: id === this.#options.instanceId, reason: `its ${labelNoun} is "${id}"` };
    const { handled, reason } = this.#unlabelledIn(namespaceOf(object));
    return { handled, reason: `it has no ${labelNoun}, and ${reason}` };
  }

  /** Returns a function that removes the listener. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Checks once whether the tool is installed. If the API server does not answer, the last decision stands. */
  async check(signal: AbortSignal): Promise<void> {
    try {
      const [before, decisions] = [this.#unlabelled, await this.#decide(signal)];
      this.#unlabelled = decisions;
      const changed = [...new Set([...decisions.keys(), ...before.keys()])].filter(
        (namespace) => !sameJson(before.get(namespace), decisions.get(namespace)),
      );
      if (changed.length === 0) return;
      for (const namespace of changed) {
        const { handled, reason } = this.#unlabelledIn(namespace);
        this.#options.log.info(
          { replaces: this.replaces.name, ...(namespace && { namespace }) },
          `${handled ? "handling" : "leaving"} objects with no ${this.replaces.labelNoun}: ${reason}`,
        );
      }
      for (const listener of this.#listeners) listener();
    } catch (error) {
      if (!signal.aborted)
        this.#options.log.warn(
          { cause: messageOf(error) },
          `cannot tell whether ${this.replaces.name} is installed`,
        );
    } finally {
      this.#hasChecked = true;
    }
  }

  async follow(signal: AbortSignal): Promise<void> {
    for (await sleep(RECHECK_MS, signal); !signal.aborted; await sleep(RECHECK_MS, signal))
      await this.check(signal);
  }

  #unlabelledIn(namespace: string): Decision {
    return (
      this.#unlabelled.get(namespace) ??
      this.#unlabelled.get(CLUSTER) ?? {
        handled: false,
        reason: `it is not known yet whether ${this.replaces.name} is installed`,
      }
    );
  }

  async #decide(signal: AbortSignal): Promise<Decisions> {
    const { client, unlabelled } = this.#options;
    if (unlabelled !== "auto")
      return new Map([
        [CLUSTER, { handled: unlabelled === "always", reason: `--unlabelled is ${unlabelled}` }],
      ]);

    const { name } = this.replaces;
    const { everywhere, namespaces } = await findTool(client, this.replaces, { signal });
    const reason = everywhere ? `${name} is installed (${everywhere})` : `${name} is not installed`;
    const decisions = new Map([[CLUSTER, { handled: !everywhere, reason }]]);
    for (const [namespace, indicator] of namespaces)
      decisions.set(namespace, {
        handled: false,
        reason: `${name} is installed for this namespace (${indicator})`,
      });
    return decisions;
  }
}
