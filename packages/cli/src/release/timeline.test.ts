import { stripVTControlCharacters } from "node:util";
import { expect, test } from "@jest/globals";
import { rowsOf } from "./timeline.ts";

const entry = {
  time: new Date("2030-01-01T00:00:00.123Z"),
  namespace: "shop",
  kind: "Rollout",
  name: "web",
  service: "analysis",
  reason: "Requested",
  message: "aborted",
};

test.each([
  [
    "a decision is by its service",
    "shop",
    "",
    ["TIME OBJECT BY REASON MESSAGE", "2030-01-01T00:00:00Z rollout/web (analysis) Requested aborted"],
  ],
  [
    "a request is by its user, and all namespaces add a column",
    "",
    "admin",
    [
      "TIME NAMESPACE OBJECT BY REASON MESSAGE",
      "2030-01-01T00:00:00Z shop rollout/web admin Requested aborted",
    ],
  ],
])("%s", (_name, namespace, actor, expected) => {
  const rows = rowsOf([{ ...entry, actor }], { namespace }, true);
  expect(rows.map((row) => stripVTControlCharacters(row.join(" ")))).toEqual(expected);
});
