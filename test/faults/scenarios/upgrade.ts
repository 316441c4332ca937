import { ImageBasedUpgrade } from "@slipway/resources";
import type { Scenario } from "../support/trial.ts";

const NEW = "rhcos_2.0.0";

const holds = ({ status }, type) =>
  status?.conditions?.some((each) => each.type === type && each.status === "True");

/** Prep, Upgrade with a stand-in for the reboot, and the return to Idle. */
export const upgrade = (newNode, dropNode): Scenario => ({
  name: "upgrade",
  kinds: [ImageBasedUpgrade],
  async prepare(lab) {
    const bench = await newNode();
    const seedImageRef = await bench.seed("2.0.0");
    const boots = [];
    let wasPrepared = false;

    // A fault must not start the service in the middle of a reboot.
    let turn = Promise.resolve();
    const inTurn = (work) => (turn = turn.then(work));
    lab.starters.ibu = () => inTurn(() => bench.node.startService());

    return {
      namespace: "",
      service: "ibu",
      start: () => bench.patch({ spec: { stage: "Prep", seedImageRef } }),
      async drive() {
        if (bench.host.rebootRequested())
          await inTurn(async () => boots.push((await bench.node.standInForReboot()).stateroot));
        // After the reboot, the service deletes the object and restores it from the host.
        const object = await bench.get();
        if (object === undefined) return;
        const next = { Prep: "Upgrade", Upgrade: "Idle" }[object.spec.stage];
        if (next && holds(object, `${object.spec.stage}Completed`))
          await bench.patch({ spec: { stage: next } });
        wasPrepared ||= holds(object, "PrepCompleted");
      },
      isOver: ({ ImageBasedUpgrade: [object] }) =>
        wasPrepared &&
        object?.spec.stage === "Idle" &&
        object.status?.observedGeneration === object.metadata.generation &&
        holds(object, "Idle"),
      violationsIn: ({ ImageBasedUpgrade: objects }) =>
        objects.flatMap(({ status }) => [
          status?.conditions?.some(({ reason }) => reason.endsWith("Failed")) && "a stage failed",
        ]),
      outcome: async ({ ImageBasedUpgrade: [{ status }] }) => ({
        conditions: status.conditions.map(({ type, reason }) => `${type} ${reason}`),
        boots: [...boots],
        stateroots: bench.stateroots(),
        deployments: await bench.deploymentsOf(NEW),
      }),
      close: dropNode,
    };
  },
});
