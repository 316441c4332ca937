// Follows each page as a reader would, in a sandbox of its own.
import { expect, test } from "@jest/globals";
import { followGuide, GUIDE_TIMEOUT_MS } from "../support/guide.ts";
import { describeWithSandbox } from "../support/index.ts";

describeWithSandbox("a reader gets the results that are stated in", () => {
  test.each([
    "getting-started/first-canary",
    "getting-started/first-pipeline",
    "getting-started/sandbox",
    "guides/blue-green",
    "guides/ci",
    "guides/stuck-release",
  ])("%s", (page) => expect(followGuide(`docs/${page}.md`)).resolves.toBeUndefined(), GUIDE_TIMEOUT_MS);
});
