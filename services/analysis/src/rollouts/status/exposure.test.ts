import { expect, test } from "@jest/globals";
import { analysis, blueGreen, canary, routed, services } from "../testing/manifests.ts";
import { World } from "../testing/world.ts";

const steps = (weight: number) => [{ setWeight: weight }, { analysis }];

test.each([
  ["a routed canary", canary({ ...routed, steps: steps(25) }), "25% of traffic still goes to"],
  [
    "weights out of 1,000",
    canary({ ...routed, trafficRouting: { maxTrafficWeight: 1000 }, steps: steps(5) }),
    "0.5% of traffic still goes to",
  ],
  [
    "blue-green after its switch",
    blueGreen({ postPromotionAnalysis: analysis }),
    "100% of traffic still goes to",
  ],
  ["blue-green before its switch", blueGreen({ prePromotionAnalysis: analysis }), undefined],
  ["a canary with no router, whose pods can go", canary({ ...services, steps: steps(25) }), undefined],
])("while the traffic service is down, the abort of %s says what is left", (_name, spec, exposure) => {
  const world = World.healthy(spec).release("v2").settle();
  const said = () => /; (.*) the aborted revision$/.exec(world.rollout.status.message)?.[1];
  world.isTrafficUp = false;
  world.finishRuns("Failed").settle();
  expect([world.rollout.status.abort, said()]).toEqual([true, exposure]);

  world.isTrafficUp = true;
  world.settle();
  expect(said()).toBeUndefined();
});
