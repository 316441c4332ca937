import { Usage } from "./usage.ts";

test.each([
  ["a short burst", [[250, 0]], 0, false],
  ["a long task", [[300, 0]], 0, true],
  ["a long task a while ago", [[300, 0]], 1000, false],
  ["a tenth of a worker", Array.from({ length: 100 }, (_, second) => [100, second * 1000]), 99_000, false],
  ["a fifth of a worker", Array.from({ length: 100 }, (_, second) => [200, second * 1000]), 99_000, true],
  ["a stopped task, 20 s ago", [[Infinity, 0]], 20_000, true],
  ["a stopped task, 30 s ago", [[Infinity, 0]], 30_000, false],
])("%s", (_name, charges, now, isHeavy) => {
  const usage = new Usage();
  for (const [ms, at] of charges) usage.charge("a", ms, at);
  expect([usage.isHeavy("a", now), usage.isHeavy("b", now)]).toEqual([isHeavy, false]);
});
