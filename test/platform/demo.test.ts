import { readdirSync } from "node:fs";
import { afterAll, expect, test } from "@jest/globals";
import { describeWithSandbox, eventually, launchSlipway, succeeded } from "../support/index.ts";
import { processesIn, scratchDir } from "./probes.ts";

describeWithSandbox("slipway demo", () => {
  function launchDemo(...args: string[]) {
    const tmp = scratchDir("demo-");
    const demo = launchSlipway(["demo", ...args], { env: { TMPDIR: tmp } });
    launched.push(demo.child);
    return { ...demo, leftovers: () => [...processesIn(tmp), ...readdirSync(tmp)] };
  }

  const launched: { kill(): void }[] = [];
  afterAll(() => launched.forEach((child) => child.kill()));

  test("--once promotes a good release, rolls back a bad one on what was measured, and cleans up", async () => {
    const { finished, leftovers } = launchDemo("--once");
    const story = await succeeded(finished);
    expect(story).toMatch(/99\.0%: Successful.*promoted +1\.1.*70\.0%: Failed.*aborted.*rolled back/s);
    expect(story).not.toContain("\u001b");
    expect(leftovers()).toEqual([]);
  });

  test("Ctrl-C, however often, leaves nothing behind", async () => {
    const { child, output, finished, leftovers } = launchDemo();
    await eventually(() => expect(output.stdout).toContain("1. Deploy"));
    expect(leftovers()).not.toEqual([]);

    const repeating = setInterval(() => child.kill("SIGINT"), 5);
    await finished;
    clearInterval(repeating);
    expect(leftovers()).toEqual([]);
  });

  test.each<[string, (child: ReturnType<typeof launchDemo>["child"]) => unknown]>([
    ["a hang-up", (child) => child.kill("SIGHUP")],
    ["a closed output", (child) => child.stderr.destroy()],
  ])("%s while it starts leaves nothing behind", async (_name, interrupt) => {
    const { child, output, finished, leftovers } = launchDemo();
    await eventually(() => expect(output.stderr).toMatch(/etcd +ready/));
    interrupt(child);
    expect((await finished).code).toBeGreaterThan(128);
    expect(leftovers()).toEqual([]);
  });
});
