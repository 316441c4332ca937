import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { Rollout } from "@slipway/resources";
import { commandRemedy, explainer, explainService } from "./explain.ts";

test.each(["plain", "two words", "it's", "$(echo run); `echo run`", "a\nb", "*", ""])(
  "a shell takes %j in a remedy as one word",
  (word) => {
    const { command } = commandRemedy({ metadata: { namespace: "shop" } }, ["printf", "%s|", word], "");
    expect(execFileSync("sh", ["-c", command], { encoding: "utf8" })).toBe(`${word}|-n|shop|`);
  },
);

test("an object that is not there is named with its namespace", async () => {
  const { explain } = explainService(async () => undefined, [explainer(Rollout, () => ({}))]);
  await expect(explain({ subject: { kind: "Rollout", namespace: "shop", name: "none" } })).rejects.toThrow(
    'there is no Rollout "none" in namespace "shop"',
  );
});
