import { expect, test } from "@jest/globals";
import { launch } from "../support/process.ts";

test("every Promotion gives what it gave under Kargo, or the result that its line says is better", async () => {
  const args = ["run", "-s", "conformance", "--", "test/vectors/kargo-promotions.jsonl"];
  expect(await launch("npm", args).finished).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\d{3} passed, 0 failed\n$/),
  });
});
