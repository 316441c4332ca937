// One release, with one fault at one of its writes.
import { isDeepStrictEqual } from "node:util";
import { expect } from "@jest/globals";
import { sleep } from "@slipway/async";
import type { Kind } from "@slipway/resources";
import type { Reply, Write } from "./api-proxy.ts";
import type { Lab } from "./lab.ts";

/** For each kind, its objects. */
type State = Record<string, object[]>;

export interface Scenario {
  name: string;
  kinds: Kind[];
  /** Brings about the state before the release. */
  prepare(lab: Lab): Promise<Release>;
}

export interface Release {
  namespace: string;
  /** Set if the release has a service to itself, whose every write then counts. */
  service?: string;
  start(): Promise<unknown>;
  /** Does what a person or a machine would do next, if anything. */
  drive?(): Promise<unknown>;
  isOver(state: State): boolean;
  /** The promises that are broken in this state. */
  violationsIn: (state: State) => (string | false)[];
  /** It grows with each step that a stale bus must hold back. */
  progressIn?: (state: State) => number;
  /** What must be the same as without a fault, outside effects included. */
  outcome(state: State): unknown;
  close?(): Promise<unknown>;
}

export interface Fault {
  /** What becomes of the chosen write. */
  onWrite(write: Write, trial: Trial, service: string): Promise<Reply | undefined>;
  /** Runs once, when every trial of a batch has come to its write. `resume` lets them go on. */
  disturb?: (lab: Lab, trials: Trial[], resume: () => void) => Promise<void>;
}

/** A release is over when its outcome has stood for this long without a write. */
const QUIET_MS = 1000;
const POLL_MS = 100;
const TIMEOUT_MS = 90_000;

export class Trial {
  readonly lab: Lab;
  readonly scenario: Scenario;
  readonly point?: { name: string; fault: Fault; write: number };
  release: Release;
  readonly writes: string[] = [];
  /** Takes every write after the chosen one, while it is set. */
  intercept?: (write: Write, service: string) => Promise<Reply | undefined>;
  /** Is run when the release is over. */
  afterwards?: () => Promise<unknown>;
  /** The versions between which the bus was stale. */
  stale?: { from: number; to: number };
  /** The promises that this fault is allowed to break. */
  allowedViolations?: RegExp;
  victim?: string;
  resumed: Promise<void>;
  settledAt = Infinity;
  #wroteAt = 0;
  #from = { session: 0, version: 0 };

  constructor(lab: Lab, scenario: Scenario, point?: Trial["point"]) {
    this.lab = lab;
    this.scenario = scenario;
    this.point = point;
  }

  get isHit() {
    return this.point !== undefined && this.writes.length >= this.point.write;
  }

  get title() {
    const { name, write } = this.point ?? { name: "no fault", write: 0 };
    return `${this.scenario.name} in "${this.release.namespace}", ${name} at write ${write} (${this.writes[write - 1]})`;
  }

  async prepare() {
    this.release = await this.scenario.prepare(this.lab);
    await this.lab.observer.catchUp(this.release.namespace, this.scenario.kinds);
    this.#from = { session: this.lab.observer.session, version: await this.lab.version() };
  }

  async start(resumed: Promise<void>) {
    this.resumed = resumed;
    this.lab.trials.set(this.release.service ?? this.release.namespace, this);
    await this.release.start();
  }

  onWrite(service: string, write: Write) {
    this.#wroteAt = Date.now();
    if (this.intercept) return this.intercept(write, service);
    const number = this.writes.push(`${service}: ${write.line.replace(/\/.*\/namespaces\/[\w-]+\//, "")}`);
    if (number !== this.point?.write) return write.deliver();
    this.victim = service;
    return this.point.fault.onWrite(write, this, service);
  }

  /** Runs can differ in their number of writes, so the release may end first. */
  async untilHit() {
    for (
      const giveUpAt = Date.now() + TIMEOUT_MS;
      !this.isHit && !this.#isAtRest();
      await sleep(POLL_MS, undefined)
    ) {
      if (Date.now() > giveUpAt) throw new Error(`${this.title}: it got stuck before its fault`);
      await this.release.drive?.();
    }
  }

  /** Gives the outcome, which must be `expected` if that is given. `recoveryMs` limits the wait after a late write. */
  async finish(expected?: unknown, recoveryMs = TIMEOUT_MS) {
    const settle = async (timeoutMs: number) => {
      const giveUpAt = Date.now() + timeoutMs;
      for (; Date.now() < giveUpAt; await sleep(POLL_MS, undefined)) {
        await this.release.drive?.();
        if (!this.#isAtRest()) continue;
        const outcome = await this.release.outcome(this.#state);
        if (expected === undefined || isDeepStrictEqual(outcome, expected)) return outcome;
      }
      expect(await this.release.outcome(this.#state)).toEqual(expected);
      throw new Error("it never came to rest");
    };

    let outcome = await settle(TIMEOUT_MS);
    if (this.afterwards) {
      await this.afterwards();
      await this.lab.observer.catchUp(this.release.namespace, this.scenario.kinds);
      outcome = await settle(recoveryMs);
    }
    this.settledAt = Date.now();
    return outcome;
  }

  /** Each promise that was broken at any moment, with the write that first broke it. */
  violations() {
    const { namespace, violationsIn, progressIn = () => 0 } = this.release;
    const [broken, { from = 0, to = 0 } = {}] = [new Map(), this.stale];
    let progress;
    for (const { version, cause, state } of this.lab.observer.states(namespace, this.#from.session)) {
      if (version < this.#from.version) continue;
      const hasAdvanced = version > from && version <= to && progressIn(state) > progress;
      progress = progressIn(state);
      for (const violation of [...violationsIn(state), hasAdvanced && "it advanced while the bus was stale"])
        if (violation && !broken.has(violation))
          broken.set(violation, `${violation}, after a write to ${cause}`);
    }
    return [...broken.values()].filter((violation) => !this.allowedViolations?.test(violation));
  }

  get #state() {
    return this.lab.observer.now(this.release.namespace);
  }

  #isAtRest() {
    return Date.now() - this.#wroteAt > QUIET_MS && this.release.isOver(this.#state);
  }
}
