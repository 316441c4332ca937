// Follows these guides as a reader would, each in a sandbox of its own.
import { test } from "@jest/globals";
import { followGuide, GUIDE_TIMEOUT_MS } from "../support/guide.ts";
import { describeWithSandbox } from "../support/index.ts";

describeWithSandbox("the guides", () => {
  test.each(["blue-green", "stuck-release"])(
    "%s gives the results that it states",
    (name) => followGuide(`docs/guides/${name}.md`),
    GUIDE_TIMEOUT_MS,
  );
});
