// Injects faults into releases, and compares each with the same release without one.
import { createHash } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import type { Lab } from "./lab.ts";
import { type Fault, type Scenario, Trial } from "./trial.ts";

export const IS_FULL = process.env.FAULT_SWEEP === "full";
const SEED = process.env.FAULT_SEED ?? "1";

/** Picks `count` of the items. The same seed picks the same ones. */
export function sample<T>(count: number, items: T[], nameOf: (item: T) => string): T[] {
  const rank = (item) =>
    createHash("sha256")
      .update(`${SEED} ${nameOf(item)}`)
      .digest("hex");
  return items.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1)).slice(0, count);
}

export class Sweep {
  readonly #title: string;
  readonly #lab: Lab;
  readonly #batchSize: number;
  readonly #baseline = new Map<Scenario, { writes: string[]; outcome: unknown }>();
  readonly #finished: Trial[] = [];

  constructor(title: string, lab: Lab, batchSize: number) {
    this.#title = title;
    this.#lab = lab;
    this.#batchSize = batchSize;
  }

  /** Runs each scenario without a fault, as the baseline. Like the other methods, it returns what went wrong. */
  async learn(scenarios: Scenario[]) {
    const trials = scenarios.map((scenario) => new Trial(this.#lab, scenario));
    return this.#runBatch(trials, async (trial) => {
      this.#baseline.set(trial.scenario, { outcome: await trial.finish(), writes: trial.writes });
    });
  }

  /** Tries the fault at `count` of the writes of all the scenarios, or of those given. */
  async inject(
    name: string,
    fault: Fault,
    count: number,
    { only = /./, recoveryMs }: { only?: RegExp; recoveryMs?: number } = {},
  ) {
    const points = [...this.#baseline].flatMap(([scenario, { writes }]) =>
      writes.flatMap((line, index) =>
        only.test(`${scenario.name} ${line}`) ? { scenario, write: index + 1 } : [],
      ),
    );
    const chosen = sample(count, points, ({ scenario, write }) => `${name} ${scenario.name} ${write}`);
    const errors = [];
    while (chosen.length > 0) {
      const trials = chosen
        .splice(0, this.#batchSize)
        .map(({ scenario, write }) => new Trial(this.#lab, scenario, { name, fault, write }));
      const finish = (trial) => trial.finish(this.#baseline.get(trial.scenario).outcome, recoveryMs);
      errors.push(...(await this.#runBatch(trials, finish, fault.disturb)));
    }
    // Jest says nothing until a whole file has run, and a full sweep is long.
    if (IS_FULL)
      process.stderr.write(
        [`${this.#title}, ${name}: ${this.total} points so far`, ...errors, ""].join("\n"),
      );
    return errors;
  }

  /** Has every key reconciled once more, and finds in the audit log what was written after a release had settled. */
  async writesAfterSettling() {
    await this.#lab.restart(...this.#lab.services.filter((name) => name !== "gateway"));
    await this.#lab.idle();
    const trials = new Map(this.#finished.map((trial) => [trial.release.namespace, trial]));
    return this.#lab.sandbox
      .audit()
      .filter(
        ({ user, objectRef }) => user.username.includes(":slipway-") && objectRef?.resource !== "events",
      )
      .flatMap(({ objectRef, verb, requestReceivedTimestamp }) => {
        const trial = trials.get(objectRef?.namespace);
        const isLate = Date.parse(requestReceivedTimestamp) > (trial?.settledAt ?? Infinity);
        return isLate ? `${trial.title}: ${verb} ${objectRef.resource}/${objectRef.name}` : [];
      });
  }

  /** Only a fault that was reached counts. */
  get counts() {
    const counts = {};
    for (const { point, scenario } of this.#finished.filter(({ isHit }) => isHit)) {
      const row = (counts[point.name.replace(/^late events.*/, "late events of one kind")] ??= {});
      row[scenario.name] = (row[scenario.name] ?? 0) + 1;
    }
    return counts;
  }

  get total() {
    return this.#finished.filter(({ isHit }) => isHit).length;
  }

  async #runBatch(trials: Trial[], finish: (trial: Trial) => Promise<unknown>, disturb?: Fault["disturb"]) {
    let resolveResumed;
    const resumed = new Promise<void>((resolve) => (resolveResumed = resolve));
    const resume = () => {
      for (const trial of trials) trial.intercept = undefined;
      resolveResumed();
    };
    try {
      await Promise.all(trials.map((trial) => trial.prepare()));
      await Promise.all(trials.map((trial) => trial.start(resumed)));
      if (disturb) {
        await Promise.all(trials.map((trial) => trial.untilHit()));
        await disturb(this.#lab, trials, resume);
      }
      const errors = await Promise.all(trials.map((trial) => this.#judge(trial, finish)));
      await this.#lab.idle();
      return errors.flat();
    } finally {
      resume();
      this.#lab.trials.clear();
      for (const { release } of trials) await release?.close?.();
    }
  }

  async #judge(trial: Trial, finish: (trial: Trial) => Promise<unknown>) {
    const ending = await finish(trial).then(
      () => [],
      (error) => [`it did not end as usual: ${stripVTControlCharacters(error.message)}`],
    );
    this.#finished.push(trial);
    return [...trial.violations(), ...ending].map((error) => `${trial.title}: ${error}`);
  }
}
