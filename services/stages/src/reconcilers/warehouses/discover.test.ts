import { randomBytes } from "node:crypto";
import { expect, test } from "@jest/globals";
import { inlineWorkers } from "@slipway/workers/testing";
import { gitServer } from "../../clients/git/testing/server.ts";
import { scratchDir } from "../../model/testing/scratch-dir.ts";
import { TASKS } from "../../tasks.ts";
import { discover } from "./discover.ts";
import { parseSpec } from "./spec.ts";

test("a failure's message is masked before it is cut", async () => {
  const password = randomBytes(200).toString("hex");
  const server = await gitServer({ password });
  const basic = btoa(`${server.username}:${password}`);
  // The message quotes the subject, and the cut falls inside the password.
  const message = `${basic} ${"x".repeat(1300)} ${password}`;
  const { url: repoURL } = await server.createRepository("app", { a: "1" }, { message });
  const spec = parseSpec({ subscriptions: [{ git: { repoURL, expressionFilter: "subject" } }] });
  const context = {
    ...server.access,
    settings: { workDir: scratchDir() },
    offload: inlineWorkers(TASKS).offload,
  };
  await expect(discover(spec, context)).rejects.toThrow(/not "\*{5} x+ \*{5}…$/);
});
