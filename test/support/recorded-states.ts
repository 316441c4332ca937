import type { Kind } from "@slipway/resources";
import type { App } from "./app.ts";

/**
 * Records these kinds. The function returned replays their writes in the order in which etcd took them, and gives
 * the state after each: kind, then name, then object.
 */
export async function recordStates(app: App, ...kinds: Kind[]) {
  const recordings = await Promise.all(kinds.map((kind) => app.record(kind)));
  const version = ({ metadata }) => Number(metadata.resourceVersion);
  const latest = async () =>
    Math.max(...(await Promise.all(kinds.map((kind) => app.ns.list(kind)))).flat().map(version));
  const start = await latest();

  return async () => {
    // The recordings stop at different versions, so later states would be incomplete.
    const end = await latest();
    const seen = await Promise.all(
      recordings.map(async (stop, index) => (await stop()).map((object) => [kinds[index]!.kind, object])),
    );
    let state = Object.fromEntries(kinds.map(({ kind }) => [kind, {}]));
    return seen
      .flat()
      .toSorted(([, a], [, b]) => version(a) - version(b))
      .flatMap(([kind, object]) => {
        state = { ...state, [kind]: { ...state[kind], [object.metadata.name]: object } };
        return version(object) >= start && version(object) <= end ? [state] : [];
      });
  };
}

/** Forces whole passes over the Rollout, and returns what they wrote besides its status. */
export async function writesOfIdlePasses(app: App) {
  const since = Date.now();
  for (const revisionHistoryLimit of [21, 22, 23]) {
    await app.edit({ revisionHistoryLimit });
    await app.expectStatus({});
  }
  return app.ns
    .writes()
    .filter(({ requestReceivedTimestamp }) => Date.parse(requestReceivedTimestamp) > since)
    .filter(({ objectRef }) => objectRef.resource !== "rollouts")
    .map(({ verb, objectRef }) => `${verb} ${objectRef.resource}/${objectRef.name}`);
}
