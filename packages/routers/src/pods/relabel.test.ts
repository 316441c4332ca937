import { expect, test } from "@jest/globals";
import { relabel } from "./relabel.ts";
import { fleet } from "./testing/fleet.ts";

const names = (pods) => pods.map(({ metadata }) => metadata.name).join(" ");

test.each([
  ["moves nothing when the targets are met", "SSD", 2, "DD", 0, {}],
  ["enables in name order", "UDD", 2, "", 0, { enable: "a0 a1" }],
  ["disables in name order", "SSS", 1, "", 0, { disable: "a0 a1" }],
  ["enables ready pods first", "dDd", 1, "", 0, { enable: "a1" }],
  ["disables ready pods last", "SeS", 2, "", 0, { disable: "a1" }],
  ["swaps an unready pod for an idle ready one", "SeD", 2, "", 0, { enable: "a2", disable: "a1" }],
  ["disables an unready pod that would serve on recovery", "SS", 2, "e", 0, { disable: "b0" }],
  ["never moves a pod with a third value", "XD", 2, "X", 0, { enable: "a1" }],
  ["holds old pods while the new are not in the endpoints", "SS", 0, "DE", 2, { enable: "b0" }],
  ["lets one go for each that has arrived", "SS", 0, "SE", 2, { disable: "a0" }],
  ["does not count a pod that is on its way out", "LS", 0, "SE", 2, {}],
  ["keeps the last endpoints when nothing can replace them", "SS", 0, "e", 1, {}],
  ["drains when no release is to serve", "SS", 0, "D", 0, { disable: "a0 a1" }],
])("%s", (_name, a, onA, b, onB, expected) => {
  const { pods, endpoints } = fleet({ a, b });
  const podTargets = [
    { pods: pods.slice(0, a.length).toReversed(), target: onA },
    { pods: pods.slice(a.length), target: onB },
  ];
  const { enable, disable } = relabel(podTargets, endpoints);
  expect({ enable: names(enable), disable: names(disable) }).toEqual({
    enable: "",
    disable: "",
    ...expected,
  });
});
