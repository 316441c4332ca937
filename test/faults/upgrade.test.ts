import { beforeAll, expect, jest, test } from "@jest/globals";
import { describeWithOstree, upgradeFixture } from "../support/upgrade.ts";
import { upgrade } from "./scenarios/upgrade.ts";
import { delayed, DISTURBANCES } from "./support/disturbances.ts";
import { Lab } from "./support/lab.ts";
import { sample, IS_FULL, Sweep } from "./support/sweep.ts";
import { REJECTIONS, WRITE_FAULTS } from "./support/write-faults.ts";

jest.setTimeout(1_800_000);

/** A host has one upgrade at a time, so only these are tried at every write. */
const AT_EVERY_WRITE = ["a kill after the write", "a lost reply"];
const faults = Object.entries({
  ...DISTURBANCES,
  ...delayed("imagebasedupgrades", "jobs"),
  ...REJECTIONS,
  ...WRITE_FAULTS,
});

describeWithOstree("a node upgrade", () => {
  const { sandbox, newNode, dropNode } = upgradeFixture();
  const scenario = upgrade(newNode, dropNode);
  const sweep = new Sweep("upgrade", new Lab(sandbox, ["gateway", "ibu"], scenario.kinds), 1);
  beforeAll(async () => expect(await sweep.learn([scenario])).toEqual([]));

  test.each(IS_FULL ? faults : sample(1, Object.entries(WRITE_FAULTS), ([name]) => name))(
    "survives %s",
    async (name, fault) => {
      expect(
        await sweep.inject(name, fault, IS_FULL && AT_EVERY_WRITE.includes(name) ? Infinity : 1),
      ).toEqual([]);
    },
  );
});
