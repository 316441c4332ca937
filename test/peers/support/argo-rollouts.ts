import assert from "node:assert";
import { afterAll, beforeAll } from "@jest/globals";
import { eventually, type TestSandbox } from "../../support/index.ts";
import { type Peer, peerPath, startPeer } from "./peers.ts";

/** Arguments to `sandbox up` that install Argo Rollouts' CRDs in place of Slipway's. */
export const ARGO_ROLLOUTS_CRDS = ["--crds", peerPath("PEER_ARGO_ROLLOUTS_SOURCE", "manifests/crds")];

/** Runs Argo Rollouts' controller for the enclosing `describe`. It handles the Rollouts that have no instance id. */
export function runArgoRollouts(sandbox: TestSandbox) {
  let controller: Peer | undefined;
  beforeAll(async () => {
    await sandbox.kubectl(["create", "namespace", "argo-rollouts"]);
    // Slipway stands back for its Lease in this namespace, if the account of that name may write Rollouts.
    const binding = ["--clusterrole=cluster-admin", "--serviceaccount=argo-rollouts:argo-rollouts"];
    await sandbox.kubectl(["create", "clusterrolebinding", "argo-rollouts", ...binding]);
    const env = { ...sandbox.env, POD_NAMESPACE: "argo-rollouts" };
    const started = (controller = startPeer(peerPath("PEER_ARGO_ROLLOUTS"), [], env));
    await eventually(() => assert.match(started.log(), /Started rollout workers/));
  });
  afterAll(async () => {
    const survived = controller?.isRunning();
    await controller?.stop();
    assert(survived, `Argo Rollouts' controller ended: ${controller?.log().slice(-2000)}`);
  });
  return { log: () => controller!.log() };
}
