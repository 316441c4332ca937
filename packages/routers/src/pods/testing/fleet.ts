import { POD_HASH_LABEL, TRAFFIC_LABEL } from "@slipway/resources";
import { Endpoints } from "../endpoints.ts";

const STATES = {
  S: { label: "enabled", isReady: true, isListed: true },
  E: { label: "enabled", isReady: true, isListed: false },
  e: { label: "enabled", isReady: false, isListed: false },
  L: { label: "disabled", isReady: true, isListed: true },
  D: { label: "disabled", isReady: true, isListed: false },
  d: { label: "disabled", isReady: false, isListed: false },
  U: { label: undefined, isReady: true, isListed: false },
  N: { label: undefined, isReady: true, isListed: true },
  X: { label: "debugging", isReady: true, isListed: false },
};

/**
 * Pods by revision, a letter each: Serving; Enabled but not in the endpoints yet; Leaving them; Disabled; Unlabelled;
 * Not labelled, but in the endpoints; X for a third value. In lower case a pod is not ready.
 */
export function fleet(revisions: Record<string, string>) {
  const states = Object.entries(revisions).flatMap(([hash, letters]) =>
    letters.split("").map((letter, index) => ({ hash, name: `${hash}${index}`, ...STATES[letter] })),
  );
  const pods = states.map(({ hash, name, label, isReady }) => ({
    metadata: { name, uid: name, labels: { [POD_HASH_LABEL]: hash, [TRAFFIC_LABEL]: label } },
    status: { conditions: [{ type: "Ready", status: isReady ? "True" : "False" }] },
  }));
  const listed = states.filter(({ isListed }) => isListed);
  const endpoints = listed.map(({ name }) => ({ targetRef: { kind: "Pod", name } }));
  return { pods, endpoints: new Endpoints([{ endpoints }]) };
}
