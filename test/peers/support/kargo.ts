import assert from "node:assert";
import { afterAll, beforeAll } from "@jest/globals";
import { Kargo, kargoCrds } from "../../../bench/peers/kargo.ts";
import { eventually, type TestSandbox } from "../../support/index.ts";
import { peerPath } from "./peers.ts";

/** Arguments to `sandbox up` that install Kargo's CRDs in place of Slipway's. */
export const KARGO_CRDS = ["--crds", kargoCrds(peerPath("PEER_KARGO_SOURCE"))];

/** Kargo handles whatever has no shard, and Slipway what has the shard `slipway`. */
export class KargoBesideSlipway extends Kargo {
  readonly #sandbox: TestSandbox;

  constructor(sandbox: TestSandbox) {
    // Its image has Helm 3 and a recent git, which this folder can supply.
    const tools = process.env.PEER_KARGO_PATH;
    super({
      dir: sandbox.dir,
      program: peerPath("PEER_KARGO"),
      source: peerPath("PEER_KARGO_SOURCE"),
      tools,
    });
    this.#sandbox = sandbox;
  }

  /** Returns when Slipway has stood back. */
  override async install(...settings: string[]) {
    await super.install(...settings);
    await eventually(() => {
      const decisions = this.#sandbox.log("stages").match(/\w+(?= objects with no shard)/g);
      assert.equal(decisions?.at(-1), "leaving");
    });
  }
}

/** Runs Kargo for the enclosing `describe`, beside an `ownSandbox(KARGO_CRDS)`. */
export function runKargo(sandbox: TestSandbox, ...settings: string[]) {
  const kargo = new KargoBesideSlipway(sandbox);
  beforeAll(() => kargo.install(...settings));
  afterAll(() => kargo.stop());
  return kargo;
}
