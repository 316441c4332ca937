import { expect, test } from "@jest/globals";
import { reply } from "@slipway/http/testing/server";
import { useServers } from "@slipway/http/testing/servers";
import { pino } from "pino";
import { promotion } from "../../model/testing/builders.ts";
import { runOnce } from "./attempt.ts";
import { Session } from "./session.ts";
import { record, startOver } from "./status.ts";

const serve = useServers();
const { signal } = new AbortController();
const own = promotion("p", "a", "Running");

/** Runs the steps, and gives the status with which the Promotion would then start over. */
async function runAll(steps, status, session) {
  for (const step of steps) {
    const { secrets } = session;
    const attempt = { step, promotion: own, status, session, secrets, signal, log: pino({ enabled: false }) };
    ({ status } = record(status, step, await runOnce(attempt, Infinity, { settings: {} }), { now: 0 }));
  }
  expect(status.stepExecutionMetadata.map((each) => each.status)).toEqual(steps.map(() => "Succeeded"));
  return startOver(status, "its working directory is gone", 0);
}

const post = (as, url, body = "") => ({ as, uses: "http", config: { method: "POST", url, body } });

test("a request is not repeated because a later step has read a secret that is in it", async () => {
  const { url, requests } = await serve(reply(""));
  const [steps, session] = [[post("tell", url, "deploying as robot")], new Session(own, signal)];
  const status = await runAll(steps, {}, session);
  session.secrets.add({ username: "robot" });
  await runAll(steps, status, session);
  expect(requests).toHaveLength(1);

  await runAll([post("tell", url, "something else")], status, session);
  expect(requests).toHaveLength(2);
});

test("nor because another replica has not sent the earlier requests that used its login", async () => {
  const { url, requests } = await serve(reply(""));
  const login = url.replace("//", "//robot:open-sesame@");
  const steps = [post("first", login), post("second", login, btoa("robot:open-sesame"))];
  await runAll(steps, await runAll(steps, {}, new Session(own, signal)), new Session(own, signal));
  expect(requests).toHaveLength(2);
});
