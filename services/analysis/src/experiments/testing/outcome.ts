import type { Draft, ExperimentStatus, Kind, KubeObject } from "@slipway/resources";
import type { Observed } from "../model.ts";
import { plan } from "../plan.ts";

/** A summary of a plan, for assertions. */
export function outcome(observed: Observed, now: number) {
  const { effects, wakeAt } = plan(observed, now);
  const writes = effects.map(({ write }) => write);
  const patches = writes.flatMap((write) => (write.verb === "patch" ? [write] : []));
  const change = patches.find(({ object }) => object === observed.experiment)?.patch.status;
  const status = Object.fromEntries(
    Object.entries({ ...observed.experiment.status, ...(change as object) }).filter(
      ([, value]) => value !== null,
    ),
  ) as ExperimentStatus;
  const named = effects.map(({ write, irreversible }) => {
    const { name } = (write.verb === "create" ? write.draft : write.object).metadata;
    return { text: `${write.verb} ${write.kind.kind} ${name}`, irreversible };
  });
  return {
    status,
    wakeAt,
    writes: named.map(({ text }) => text),
    irreversible: named.filter(({ irreversible }) => irreversible).map(({ text }) => text),
    events: effects.flatMap(({ events = [] }) => events.map(({ reason }) => reason)),
    drafts: <T extends KubeObject>(kind: Kind<T>) =>
      writes.flatMap((write) =>
        write.verb === "create" && write.kind === kind ? [write.draft as Draft<T>] : [],
      ),
    patchOf: (kind: Kind) => patches.find((write) => write.kind === kind)?.patch,
  };
}

/** The same observation, once the status that a pass at `now` gives has been stored. */
export function afterPass(observed: Observed, now: number): Observed {
  return { ...observed, experiment: { ...observed.experiment, status: outcome(observed, now).status } };
}
