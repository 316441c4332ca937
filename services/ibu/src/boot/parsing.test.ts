import { expect, test } from "@jest/globals";
import { bootsIn, canSaveOn, newCounter, recoveryArguments, withHook, withoutHook } from "./grub.ts";
import { policyIn } from "./selinux.ts";

test.each([
  ["SELINUX=enforcing\nSELINUXTYPE=default\n", "default"],
  ['\uFEFF# SELINUX=disabled\r\n SELINUX = Permissive\r\nSELINUXTYPE="mls"\r\n', "mls"],
  ["SELINUX=enforcing", "targeted"],
  ["SELINUX=disabled\nSELINUXTYPE=targeted\n", undefined],
  ["", undefined],
])("finds the policy in %j", (config, policy) => {
  expect(policyIn(config)).toBe(policy);
});

test.each(["", "set timeout=3", "menuentry rescue {\r\n}\r\n"])("gives back the custom.cfg %j", (custom) => {
  expect(withHook(withHook(custom))).toBe(withHook(custom));
  expect(withoutHook(withHook(custom))).toBe(custom);
});

test("reads the counter as GRUB rewrites it", () => {
  expect(newCounter()).toHaveLength(1024);
  expect([bootsIn(newCounter()), bootsIn(newCounter().replace("=0", "=3")), bootsIn("")]).toEqual([0, 3, 0]);
});

test.each([
  ["ext4", "/dev/vda1", true],
  ["xfs", "/dev/nvme0n1p3", true],
  ["btrfs", "/dev/sda2", false],
  ["ext4", "/dev/md127", false],
  ["xfs", "/dev/mapper/vg-boot", false],
])("knows whether GRUB can write to %s on %s", (type, device, expected) => {
  expect(canSaveOn({ type, device })).toBe(expected);
});

test("leaves the node's own choice of what follows a panic", () => {
  expect(recoveryArguments(["panic=-1", "rd.shell", "panic_on_warn=1"])).toEqual(["rd.emergency=reboot"]);
});
