import { mkdtempSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { Rollout } from "@slipway/resources";
import {
  describeWithSandbox,
  eventually,
  launch,
  rolloutManifest,
  shared,
  succeeded,
} from "../support/index.ts";

describeWithSandbox("the CLI, under the names that it is installed by", () => {
  const bin = mkdtempSync(join(process.env.TEST_SCRATCH!, "bin-"));
  for (const name of Object.keys(JSON.parse(readFileSync("package.json", "utf8")).bin))
    symlinkSync(process.env.TEST_CLI!, join(bin, name));
  const bash = (script, ...args) =>
    succeeded(
      launch("bash", ["-c", script, "bash", ...args], {
        env: { ...shared.env, PATH: `${bin}:${shared.env.PATH}` },
      }).finished,
    );

  async function completions(line) {
    const script =
      'source <(slipway completion bash); COMP_WORDS=(slipway "$@"); COMP_CWORD=$#; _slipway; echo "${COMPREPLY[@]}"';
    return (await bash(script, ...line.split(" "))).trim();
  }

  test.concurrent.each([
    ["-n shop tim", "timeline"],
    ["stage re", "reverify refresh"],
    ["timeline --fo", "--follow"],
    ["get -o ", "json yaml"],
    ["why p", "promotion"],
    ["lint ", ""],
    ["abort --address 127.0.0.2:1 ", ""],
  ])("bash completes %j", async (line, wanted) => {
    expect(await completions(line)).toBe(wanted);
  });

  test.concurrent("completes the names of Rollouts, and runs as a plugin of kubectl", async () => {
    const ns = await shared.namespace();
    await ns.create(Rollout, rolloutManifest({ canary: {} }, { replicas: 0 }));
    await eventually(async () => expect(await completions(`abort -n ${ns.name} w`)).toBe("web"));
    expect(await bash(`kubectl slipway list -n ${ns.name}`)).toMatch(/\nweb /);
    expect(await bash("kubectl slipway why --help")).toMatch(/^Usage: kubectl slipway why KIND\/NAME/);
    expect(await bash("kubectl __complete slipway dash 2>/dev/null")).toMatch(/^dashboard\n/);
  });
});
