import { expect, test } from "@jest/globals";
import { writePrivate } from "../cluster/files.ts";
import { layoutOf } from "../cluster/layout.ts";
import { parseReplicas, topologyOf } from "../cluster/plan.ts";
import { tempDir } from "../testing/temp-dir.ts";
import { push } from "./push.ts";

const inTemp = tempDir();
const PIPELINE = { registryProgram: "docker-registry", login: { username: "user", password: "password" } };

test.each([
  ["checkout", "0", PIPELINE, "is not NAME:TAG"],
  ["127.0.0.1:5000/checkout:1.0.0", "0", PIPELINE, "leave out the registry's address"],
  ["checkout:1.0.0", "30%", PIPELINE, "expected a number from 0 to 1"],
  ["checkout:1.0.0", "0.3", undefined, "was started without --pipeline"],
  ["shop/checkout:1.0.0", "0.3", PIPELINE, "is not running"],
])("pushing %s with the error rate %s is rejected (%#)", async (image, errorRate, pipeline, message) => {
  const dir = inTemp();
  writePrivate(layoutOf(dir).plan, topologyOf(parseReplicas([]), 20_000, pipeline));
  await expect(push(dir, image, errorRate)).rejects.toThrow(message);
});
