import type { KubeClient } from "@slipway/kube";
import type { KubeObject } from "@slipway/resources";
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
