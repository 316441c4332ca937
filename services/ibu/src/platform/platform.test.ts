import { expect, test } from "@jest/globals";
import { openHost } from "../host/open.ts";
import { describeWithOstree, newHostFixture } from "../host/testing/fixture.ts";
import { seedError, versionError } from "./checks.ts";
import { mergeKernelArguments, versionIn } from "./generic.ts";

const containing = (text) => text && expect.stringContaining(text);

test.each([
  ["2.0.0", "1.9.9", undefined],
  ["1.10.0", "1.9.0", undefined],
  ["2.0.0", "2.0.0-rc.1", undefined],
  ["9.5.0", "9.4", undefined],
  ["24.10.0", "24.04", undefined],
  ["2.0.0-rc.1", "2.0.0", "must be higher"],
  ["41.0.0", "41", "must be higher"],
  ["v2.0.0", "1.0.0", "not a semantic version"],
  ["2.0", "1.0.0", "not a semantic version"],
  ["2.0.0/../x", "1.0.0", "not a semantic version"],
  ["2.0.0+7", "1.0.0", "build metadata"],
  ["2.0.0", "rolling", "not a version number"],
])("checks version %s on a node at %s", (wanted, current, error) => {
  expect(versionError(wanted, current)).toEqual(containing(error));
});

const node = {
  hasProxy: false,
  hasUserCaBundle: true,
  containerStorage: { path: "/var/lib/containers" },
  hooks: {},
};

test.each([
  ["that says nothing", {}, [], undefined],
  ["with a proxy", { has_proxy: true }, [], "the seed image has a proxy, but the node does not"],
  ["without FIPS on a FIPS node", {}, ["fips=1"], "the node has FIPS enabled"],
  ["with FIPS on a FIPS node", { has_fips: true }, ["fips=1"], undefined],
  [
    "without the node's CA bundle",
    { additionalTrustBundle: { hasUserCaBundle: false } },
    [],
    "a user CA bundle",
  ],
  [
    "with storage elsewhere",
    { container_storage_mountpoint_target: "/srv" },
    [],
    "container storage at /srv",
  ],
])("checks a seed %s", (_name, seed, cmdline, error) => {
  expect(seedError(seed, node, cmdline)).toEqual(containing(error));
});

test.each(['VERSION_ID="9.4"\r\n', "ID=a\nVERSION_ID=9.4", "# VERSION_ID=1\nVERSION_ID='9.4'\n"])(
  "reads the version in %j",
  (text) => {
    expect(versionIn(text)).toBe("9.4");
  },
);

test("kernel arguments do not pile up over upgrades", () => {
  expect(mergeKernelArguments(["rw", "quiet", "ibu=1.0.0", "ostree=/x"], ["quiet"])).toEqual(["rw", "quiet"]);
});

describeWithOstree("hooks", () => {
  test("are told about the host, and fail when they crash, hang or print invalid output", async () => {
    const { config } = await newHostFixture();
    const backup = (command, hookTimeoutSeconds = 600) =>
      openHost({ ...config, hooks: { backup: command }, hookTimeoutSeconds }).runHook("backup", { wave: 1 });

    const echo = 'console.log(JSON.stringify({ result: "wait", message: fs.readFileSync(0, "utf8") }))';
    const { result, message } = await backup([process.execPath, "-e", echo]);
    expect([result, JSON.parse(message)]).toEqual([
      "wait",
      { hook: "backup", sysroot: config.sysroot, booted: "demo", wave: 1 },
    ]);
    expect(await backup(undefined)).toEqual({ result: "ok", message: "" });
    expect(await backup(["false"])).toEqual({
      result: "fail",
      message: "the backup hook: false failed: exit code 1",
    });
    expect(await backup(["echo", "done"])).toEqual({
      result: "fail",
      message: containing("cannot read its answer"),
    });
    expect(await backup(["sleep", "600"], 0.1)).toEqual({
      result: "fail",
      message: containing("no answer after 0.1s"),
    });

    const health = {
      healthCommands: [["true"], ["false"]],
      hooks: { health: ["echo", '{"result":"wait","message":"syncing"}'] },
    };
    expect(await openHost({ ...config, ...health }).healthErrors()).toEqual([
      "false failed: exit code 1",
      "syncing",
    ]);
  });
});
