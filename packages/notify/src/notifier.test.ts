import { createHmac } from "node:crypto";
import { expect, test } from "@jest/globals";
import { inTurn, reply } from "@slipway/http/testing/server";
import { useServers } from "@slipway/http/testing/servers";
import { ApiError, UnreachableError } from "@slipway/kube";
import { ConfigMap } from "@slipway/resources";
import { pino } from "pino";
import { Registry } from "prom-client";
import { Notifier } from "./notifier.ts";

const serve = useServers();
const aborted = { type: "Warning", reason: "RolloutAborted", message: "it broke ✗" };

function rollout(trigger?: string) {
  const annotations = trigger ? { [`notifications.argoproj.io/subscribe.${trigger}.hook`]: "" } : {};
  return {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Rollout",
    metadata: { namespace: "shop", name: "web", uid: "u", annotations },
  };
}

/** The API server is a stand-in, whose first reads fail with `faults`. */
function setUp(url = "", faults = []) {
  const [reads, warnings, lines, metrics] = [[], [], [], new Registry()];
  const service = `url: ${url}/hunter2\nsigningSecret: $key\nbasicAuth: {username: a, password: $key}`;
  async function get(kind, { namespace }) {
    reads.push(`${kind.kind} ${namespace}`);
    if (faults.length > 0) throw faults.shift();
    return { data: kind === ConfigMap ? { "service.webhook.hook": service } : { key: btoa("hunter2") } };
  }
  const events = { record: (_object, { reason, message }) => warnings.push(`${reason}: ${message}`) };
  const log = pino({ level: "debug" }, { write: (line) => lines.push(line) });
  const notifier = new Notifier(
    { client: { get }, events, log, metrics },
    { notificationNamespace: "ops" },
    { noun: "rollout", reasons: ["RolloutAborted", "RolloutPaused"] },
  );
  async function announce(...objects) {
    for (const object of objects) notifier.announce(object, aborted);
    await notifier.flush();
  }
  return { notifier, announce, reads, warnings, lines, metrics };
}

test("a webhook gets a signed document, again after a error, and both attempts are counted", async () => {
  const { url, requests } = await serve(inTurn(reply("", 502), reply("")));
  const { announce, warnings, metrics, reads } = setUp(url);
  await announce(rollout("on-rollout-aborted"));

  const [first, { headers, body }] = requests;
  expect(first.body).toBe(body);
  expect(JSON.parse(body)).toEqual({
    id: headers["slipway-id"],
    time: expect.stringMatching(/Z$/),
    trigger: "on-rollout-aborted",
    type: "Warning",
    object: { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", namespace: "shop", name: "web", uid: "u" },
    recipient: "",
    message: "it broke ✗",
  });
  const digest = createHmac("sha256", "hunter2")
    .update(`${headers["slipway-timestamp"]}.${body}`)
    .digest("hex");
  expect(headers).toMatchObject({
    "slipway-signature": `sha256=${digest}`,
    authorization: `Basic ${btoa("a:hunter2")}`,
  });
  expect(Math.abs(Date.now() / 1000 - Number(headers["slipway-timestamp"]))).toBeLessThan(300);
  expect([warnings, reads]).toEqual([[], ["ConfigMap ops", "Secret ops"]]);

  const labels = 'namespace="shop",name="web"';
  expect((await metrics.metrics()).split("\n")).toEqual(
    expect.arrayContaining([
      `notification_send_success{${labels},type="Warning",reason="RolloutAborted"} 1`,
      `notification_send_error{${labels},type="Warning",reason="RolloutAborted"} 1`,
      `notification_send_count{${labels}} 2`,
    ]),
  );
});

test("notification that nobody subscribes to costs no read and no Event", async () => {
  const { announce, reads, warnings } = setUp();
  await announce(rollout(), rollout("on-rollout-paused"));
  expect([reads, warnings]).toEqual([[], []]);
});

test("a custom trigger is named once", async () => {
  const { announce, warnings } = setUp();
  await announce(rollout("on-purple"), rollout("on-purple"));
  expect(warnings).toEqual([
    "NotificationMisconfigured: only built-in triggers are supported, so nothing is sent for on-purple",
  ]);
});

test("a rejection is reported without the URL, the secret or the reply", async () => {
  const { announce, warnings, lines } = setUp((await serve(reply("hunter2", 401))).url);
  await announce(rollout("on-rollout-aborted"));
  expect(warnings).toEqual([
    'NotificationFailed: gave up sending on-rollout-aborted to "hook": the receiver answered 401',
  ]);
  expect(lines.join("")).toContain("401");
  expect(lines.join("")).not.toContain("hunter2");
});

test.each([
  ["is tried again", new UnreachableError("no answer"), 1, []],
  [
    "is reported if it is forbidden",
    new ApiError(403, { message: "forbidden" }),
    0,
    ["NotificationFailed: cannot send on-rollout-aborted: forbidden"],
  ],
])("a read of the settings that fails %s", async (_name, fault, sent, expected) => {
  const { url, requests } = await serve(reply(""));
  const { announce, warnings } = setUp(url, [fault]);
  await announce(rollout("on-rollout-aborted"));
  expect([requests.length, warnings]).toEqual([sent, expected]);
});

test("closing does not wait for a receiver that hangs", async () => {
  const { notifier, warnings } = setUp((await serve(() => {})).url);
  notifier.announce(rollout("on-rollout-aborted"), aborted);
  await notifier.close();
  expect(warnings).toEqual([expect.stringContaining("the service stopped")]);
});
