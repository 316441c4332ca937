import { retry } from "@slipway/async";
import { isConflict, type KubeClient, unlessNotFound } from "@slipway/kube";
import type { Kind, KubeObject } from "@slipway/resources";
import type { CommonOptions } from "../options.ts";
import { exitWhenOutputFails, print, serialised } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";
import { clientOf } from "../through-cluster.ts";

export interface MigrationOptions extends CommonOptions {
  readonly dryRun?: boolean;
}

/** Makes a command's changes in the cluster, and reports each one along with any notes. */
export class Steps {
  readonly client: KubeClient;
  readonly #options: MigrationOptions;
  readonly #report = { changes: [] as string[], notes: [] as string[] };

  private constructor(options: MigrationOptions) {
    this.client = clientOf(options);
    this.#options = options;
  }

  /** Calls the API server directly, since Slipway may not be installed. */
  static async take(options: MigrationOptions, work: (steps: Steps) => Promise<void>): Promise<void> {
    exitWhenOutputFails();
    const steps = new Steps(options);
    try {
      await work(steps);
    } finally {
      steps.client.disconnect();
      if (options.output)
        await print(serialised({ dryRun: options.dryRun === true, ...steps.#report }, options.output));
    }
  }

  async change(what: string, make: () => Promise<unknown>): Promise<void> {
    if (!this.#options.dryRun) await make();
    this.#report.changes.push(what);
    if (!this.#options.output) await print(printable(this.#options.dryRun ? `${what} (dry run)` : what));
  }

  async note(...lines: string[]): Promise<void> {
    this.#report.notes.push(lines.join("\n"));
    if (!this.#options.output) await print(lines.map((line) => line.replace(/\S.*/s, printable)).join("\n"));
  }
}

export function titleOf({ kind, metadata }: KubeObject): string {
  return `${kind.toLowerCase()}/${metadata.name}`;
}

export function placeOf(object: KubeObject): string {
  return [object.metadata.namespace, titleOf(object)].filter(Boolean).join(": ");
}

/** For work that reads an object, and then writes it with that version as the precondition. */
export function againOnConflict(work: () => Promise<void>): Promise<void> {
  return retry(
    work,
    { isRetryable: isConflict, backoff: { firstMs: 20, maxMs: 500 }, maxAttempts: 30 },
    undefined,
  );
}

/** In every namespace. A kind whose CRD is absent has none. */
export async function findAll<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  isWanted: (object: T) => boolean = () => true,
): Promise<T[]> {
  const found: T[] = [];
  try {
    for await (const { items } of client.pages(kind)) found.push(...items.filter(isWanted));
  } catch (error) {
    unlessNotFound(error);
  }
  return found;
}
