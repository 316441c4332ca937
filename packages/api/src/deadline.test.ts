import { expect, test } from "@jest/globals";
import { createServer, Status } from "nice-grpc";
import { UpgradeServiceService } from "./gen/slipway/ibu/v1/upgrades.ts";
import { Connection } from "./index.ts";

test("a slow method outlasts the usual deadline, but not one that the user has set", async () => {
  const { getUpgrade, preflight, releaseKeptData } = UpgradeServiceService;
  const service = { getUpgrade, preflight, releaseKeptData };
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  const server = createServer();
  server.add(service, {
    getUpgrade: () => answered,
    preflight: () => answered,
    releaseKeptData: () => answered,
  });
  const endpoint = {
    address: `127.0.0.1:${await server.listen("127.0.0.1:0")}`,
    plaintext: true,
    timeoutMs: 20,
  };
  const [usual, limited] = [new Connection(endpoint), new Connection({ ...endpoint, firstReplyMs: 20 })];
  try {
    const api = usual.client(service);
    const slow = Promise.allSettled([api.preflight({}), api.releaseKeptData({ name: "a" })]);
    const late = { code: Status.DEADLINE_EXCEEDED };
    await expect(api.getUpgrade({})).rejects.toMatchObject(late);
    await expect(limited.client(service).preflight({})).rejects.toMatchObject(late);
    answer({ upgradable: true, problems: [], name: "a", path: "" });
    expect(await slow).toMatchObject([{ status: "fulfilled" }, { status: "fulfilled" }]);
  } finally {
    usual.close();
    limited.close();
    server.forceShutdown();
  }
});
