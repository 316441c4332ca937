import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { share } from "./share.ts";

test("the parts that have not changed are those of the known copy", () => {
  const known = { spec: { ports: [{ port: 80 }, { port: 443 }] }, status: { ready: 1 } };
  const shared = share({ spec: { ports: [{ port: 80 }, { port: 443 }] }, status: { ready: 2 } }, known);
  expect(shared.spec).toBe(known.spec);
  expect([shared.status, known.status]).toEqual([{ ready: 2 }, { ready: 1 }]);
});

test.each([
  ["{}", "[]"],
  ['{"0":1}', "[1]"],
  ['{"a":null}', "{}"],
  ['{"a":1}', '{"a":1,"b":2}'],
  ['{"__proto__":{}}', '{"a":{}}'],
  ['{"constructor":{}}', '{"a":{}}'],
])("%s is not taken for %s", (fresh, known) => {
  expect(JSON.stringify(share(JSON.parse(fresh), JSON.parse(known)))).toBe(fresh);
});

test("no value is changed by sharing with another, and nor is the other", () => {
  const leaf = fc.constantFrom(0, 1, "", "a", null, true);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom("0", "a", "b"), tie("value"), { maxKeys: 2 }),
    ),
  }));
  const json = value.map((each) => JSON.stringify(each));
  fc.assert(
    fc.property(json, json, (fresh, text) => {
      const known = JSON.parse(text);
      expect(share(JSON.parse(fresh), known)).toEqual(JSON.parse(fresh));
      expect(JSON.stringify(known)).toBe(text);
    }),
    { seed: 1, numRuns: 500 },
  );
});
