import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { commandRemedy } from "./explain.ts";

test.each(["plain", "two words", "it's", "$(echo run); `echo run`", "a\nb", "*", ""])(
  "a shell takes %j in a remedy as one word",
  (word) => {
    const { command } = commandRemedy({ metadata: { namespace: "shop" } }, ["printf", "%s|", word], "");
    expect(execFileSync("sh", ["-c", command], { encoding: "utf8" })).toBe(`${word}|-n|shop|`);
  },
);
