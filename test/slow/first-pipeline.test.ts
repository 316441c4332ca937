import { expect, test } from "@jest/globals";
import { followGuide, GUIDE_TIMEOUT_MS } from "../support/guide.ts";
import { describeWithSandbox } from "../support/index.ts";

describeWithSandbox("a reader who follows a page gets the results that it states", () => {
  test.each([
    "docs/getting-started/first-pipeline.md",
    "docs/guides/ci.md",
    "docs/getting-started/sandbox.md",
  ])("%s", (page) => expect(followGuide(page)).resolves.toBeUndefined(), GUIDE_TIMEOUT_MS);
});
