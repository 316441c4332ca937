import { expect, test } from "@jest/globals";
import { hostConfigSchema } from "../host/settings.ts";
import { carryRules } from "./rules.ts";
import { treatmentOf } from "./var-plan.ts";

const exclude = ["/var/cache/big/", "/var/lib/containerd/io.containerd.content.v1.content/blobs/x"];
const rules = carryRules(
  hostConfigSchema.parse({ sysroot: "/", rebootCommand: ["reboot"], exclude, carryOver: ["/var/opt"] }),
);
const folder = { isFolder: true };
const file = (content) => ({ isFolder: false, content });

test.each([
  ["a volume", "/var/openebs", folder, "copy", false],
  ["an excluded folder", "/var/cache/big", folder, "skip", false],
  ["a name that only begins like an excluded one", "/var/cache/bigger", folder, "copy", false],
  ["the folder above it", "/var/cache", folder, "enter", false],
  ["Slipway's own files", "/var/lib/lca", folder, "skip", false],
  ["image layers", "/var/lib/containers/storage/overlay", folder, "link", false],
  ["the folder above k3s's layers", "/var/lib/rancher/k3s", folder, "enter", false],
  [
    "layers with an exclusion",
    "/var/lib/containerd/io.containerd.content.v1.content/blobs",
    folder,
    "enter",
    false,
  ],
  ["a folder that the seed has too", "/var/www", { ...folder, shipped: folder }, "enter", false],
  ["a database that the seed has too", "/var/lib/microshift", { ...folder, shipped: folder }, "copy", true],
  [
    "a listed folder with the extra manifests in it",
    "/var/opt",
    { ...folder, shipped: folder },
    "enter",
    false,
  ],
  ["a folder in that one", "/var/opt/db", { ...folder, shipped: folder }, "copy", true],
  [
    "k3s's images and manifests",
    "/var/lib/rancher/k3s/server",
    { ...folder, shipped: folder },
    "enter",
    false,
  ],
  ["k3s's database", "/var/lib/rancher/k3s/server/db", { ...folder, shipped: folder }, "copy", true],
  ["a link where the seed has a folder", "/var/www", { isFolder: false, shipped: folder }, "copy", true],
  ["a file that the seed has too", "/var/f", { isFolder: false, shipped: file("2") }, "copy", false],
  [
    "an earlier seed's file",
    "/var/f",
    { isFolder: false, shipped: file("2"), base: file("1"), local: file("1") },
    "skip",
    false,
  ],
  [
    "an earlier seed's file that was edited",
    "/var/f",
    { isFolder: false, shipped: file("2"), base: file("1"), local: file("mine") },
    "copy",
    false,
  ],
])("treats %s", (_name, path, found, action, clear) => {
  expect(treatmentOf({ path, ...found }, rules)).toEqual({ action, clear });
});
