import { expect, test } from "@jest/globals";
import { notIdle, completed, failed, RESET, running } from "../transitions/conditions.ts";
import { withNotifications } from "./index.ts";

const preparing = running(notIdle(RESET, "InProgress", "In progress"), "Prep");
const upgrading = running(completed(preparing, "Prep"), "Upgrade");
const broken = failed(upgrading, "Upgrade", "not healthy");
const leaving = running(failed(upgrading, "Upgrade", "Rollback requested"), "Rollback");
const stuck = notIdle(broken, "AbortFailed", "disk busy");

const object = (conditions) => ({ spec: { seedImageRef: { version: "2.0" } }, status: { conditions } });

async function notified(before, after, saved) {
  const sent = [];
  const objects = withNotifications(
    { write: async (_stored, wanted) => wanted },
    { readSaved: async () => saved },
    {
      announce: (_object, { reason, message }) =>
        sent.push(`${reason}${message.replace("Node upgrade to 2.0", "")}`),
    },
  );
  await objects.write(object(before), object(after));
  return sent;
}

test.each([
  ["a stage that begins", RESET, preparing, []],
  ["one that completes", preparing, completed(preparing, "Prep"), ["UpgradeStageCompleted: Prep completed"]],
  ["one that fails", upgrading, broken, ["UpgradeFailed: Upgrade failed: not healthy"]],
  ["one that had failed already", broken, broken, []],
  ["a rollback that is asked for", upgrading, leaving, []],
  ["one that completes", leaving, completed(leaving, "Rollback"), ["UpgradeRolledBack: rolled back"]],
  ["a clean-up that fails", broken, stuck, ["UpgradeFailed: cleaning up failed: disk busy"]],
  ["one that stays so", stuck, stuck, []],
  ["an object that is restored after its deletion", [], broken, []],
])("%s (%#)", async (_name, before, after, expected) => {
  expect(await notified(before, after, undefined)).toEqual(expected);
});

test.each([
  ["into the new version", upgrading, []],
  ["for a rollback", leaving, []],
  [
    "back to the old version, by itself",
    broken,
    [
      "UpgradeFailed: Upgrade failed: not healthy",
      "UpgradeRolledBack: rolled back automatically: not healthy",
    ],
  ],
])("a reboot %s", async (_name, restored, expected) => {
  expect(await notified([], restored, object(restored))).toEqual(expected);
});
