import { expect, test } from "@jest/globals";
import { readSettings } from "@slipway/service";
import { goDuration } from "../boot/init-monitor.ts";
import { withDigest } from "../seed/image.ts";
import { findMount } from "./mounts.ts";
import { ostreeHostSettings } from "./settings.ts";

const MOUNTS = [
  "1 0 8:4 /ostree/deploy/demo/deploy/abc.0 / rw - xfs /dev/sda4 rw",
  "2 1 8:4 /ostree/deploy/demo/var /var ro - xfs /dev/sda4 rw",
  String.raw`3 2 8:5 / /var/lib/my\040images rw shared:7 - ext4 /dev/sda5 ro,seclabel`,
].join("\n");

test.each([
  ["/var/lib/containers", { point: "/var", type: "xfs", device: "/dev/sda4", isFileSystemReadOnly: false }],
  [
    "/var/lib/my images",
    { point: "/var/lib/my images", type: "ext4", device: "/dev/sda5", isFileSystemReadOnly: true },
  ],
  ["/various", { point: "/", type: "xfs", device: "/dev/sda4", isFileSystemReadOnly: false }],
])("finds what holds %s", (path, expected) => {
  expect(findMount(MOUNTS, path)).toEqual(expected);
});

test.each(["r:5000/os", "r:5000/os:2", "docker://r:5000/os:2", "r:5000/os@sha256:0", "r:5000/os:2@sha256:0"])(
  "pins %s",
  (image) => {
    expect(withDigest(image, "sha256:1")).toBe("r:5000/os@sha256:1");
  },
);

test.each([
  [45, "45s"],
  [60, "1m0s"],
  [1800, "30m0s"],
  [3605, "1h0m5s"],
])("words %d seconds as %s", (seconds, text) => {
  expect(goDuration(seconds)).toBe(text);
});

const configFrom = (text) =>
  readSettings("ibu", ostreeHostSettings, [], { SLIPWAY_HOST_CONFIG: text }).hostConfig;
const LEAST = "sysroot: /s\r\nrebootCommand: [reboot]\r\n";

test("has no host unless one is named", () => {
  expect(configFrom(undefined)).toBeUndefined();
  expect(configFrom(`\uFEFF# edge\r\n${LEAST}`)).toMatchObject({
    sysroot: "/s",
    cmdlineFile: "/proc/cmdline",
  });
});

test.each([
  ["sysroot: /s", "rebootCommand"],
  [`${LEAST}hooks: {bakup: [x]}`, "bakup"],
  [`${LEAST}carryOver: [/var/../usr]`, "must be a path below /etc or /var"],
  [`${LEAST}exclude: [/var]`, "must be a path below /etc or /var"],
  ["{", "is not YAML or JSON"],
])("names the fault in the settings %j", (text, fault) => {
  expect(() => configFrom(text)).toThrow(fault);
});
