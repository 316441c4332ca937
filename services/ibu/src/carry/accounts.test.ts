import { expect, test } from "@jest/globals";
import { addedAccounts } from "./accounts.ts";

const [ROOT, GAMES, ALICE] = ["root:x:0:0::/root:/bin/sh\n", "games:x:5:5:::\n", "alice:x:1000:1000:::\n"];
const CHRONY = "chrony:x:990:990:::\n";

test.each([
  ["adds an account of the new version", ROOT + ALICE, ROOT + CHRONY, CHRONY],
  ["keeps a removed account removed", ROOT, ROOT + GAMES, ""],
  ["keeps the node's id for a name that both have", "chrony:x:991:991:::\n", CHRONY, ""],
  ["ends a last line first", ALICE.trim(), CHRONY.trim(), `\n${CHRONY}`],
  ["ignores comments and blank lines", ROOT, `# built: today\n\n${ROOT}`, ""],
  ["allows an id that the new version itself shares", ROOT, `${ROOT}toor:x:0:0:::\n`, "toor:x:0:0:::\n"],
])("%s", (_name, local, shipped, added) => {
  expect(addedAccounts("/etc/passwd", { base: ROOT + GAMES, local, shipped })).toBe(added);
});

test("refuses to give one id to two accounts", () => {
  const texts = { base: "", local: "backup:x:990:990:::\n", shipped: CHRONY };
  expect(() => addedAccounts("/etc/passwd", texts)).toThrow(
    "the new version adds chrony to /etc/passwd with the id 990, which this node has given to backup",
  );
  expect(addedAccounts("/etc/shadow", texts)).toBe(CHRONY);
});
