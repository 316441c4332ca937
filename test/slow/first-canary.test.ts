import { test } from "@jest/globals";
import { followGuide, GUIDE_TIMEOUT_MS } from "../support/guide.ts";
import { describeWithSandbox } from "../support/index.ts";

describeWithSandbox("the first-canary tutorial", () => {
  test(
    "gives the results that it states",
    () => followGuide("docs/getting-started/first-canary.md"),
    GUIDE_TIMEOUT_MS,
  );
});
