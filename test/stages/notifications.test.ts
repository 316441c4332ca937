import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { reply, startServer, type TestServer } from "@slipway/http/testing/server";
import { SLACK_TOKEN, slackStandIn } from "@slipway/notify/testing/slack";
import {
  ConfigMap,
  Namespace,
  NOTIFICATION_CONFIG_MAP,
  NOTIFICATION_SECRET,
  Secret,
  Stage,
} from "@slipway/resources";
import { App, createProject, describeWithSandbox, eventually, gate, shared } from "../support/index.ts";
import { createFreight, createStage, IMAGE, promote } from "../support/stages.ts";

function subscribing(subscriptions: Record<string, string>) {
  const entries = Object.entries(subscriptions).map(([key, to]) => [
    `notifications.argoproj.io/subscribe.${key}`,
    to,
  ]);
  return { annotations: Object.fromEntries(entries) };
}

const bodiesAt = ({ requests }: TestServer) => requests.map(({ body }) => JSON.parse(body));

describeWithSandbox("notifications", () => {
  let slack: TestServer, hook: TestServer, stuck: TestServer;

  beforeAll(async () => {
    [slack, hook, stuck] = await Promise.all([
      startServer(slackStandIn),
      startServer(reply("")),
      startServer(() => {}),
    ]);
    const namespace = "argo-rollouts";
    await shared.client.create(Namespace, { metadata: { name: namespace } });
    await shared.client.create(Secret, {
      metadata: { namespace, name: NOTIFICATION_SECRET },
      data: { token: btoa(SLACK_TOKEN) },
    });
    await shared.client.create(ConfigMap, {
      metadata: { namespace, name: NOTIFICATION_CONFIG_MAP },
      data: {
        "service.slack.chat": `token: $token\napiURL: ${slack.url}/api/`,
        "service.webhook.hook": `url: ${hook.url}`,
        "service.webhook.stuck": `url: ${stuck.url}`,
        "service.email": "host: 127.0.0.1",
      },
    });
    // Another test's Rollout may have had the settings read just before they existed.
    const probe = await App.deploy(
      shared,
      { canary: {} },
      { replicas: 0 },
      subscribing({ "on-rollout-updated.hook": "" }),
    );
    let version = 1;
    await eventually(async () => {
      await probe.release(`v${++version}`);
      await probe.expectStatus({ phase: "Healthy" });
      expect(hook.requests).not.toEqual([]);
    });
  });
  afterAll(() => Promise.all([slack, hook, stuck].map((server) => server.close())));

  test.concurrent(
    "an abort names the metric, its value and its limit, while another receiver hangs",
    async () => {
      const subscriptions = subscribing({
        "on-rollout-updated.stuck": "",
        "on-rollout-aborted.stuck": "",
        "on-rollout-aborted.chat": "releases",
        "on-rollout-aborted.email": "team",
      });
      const app = await App.deploy(
        shared,
        { canary: { steps: [{ setWeight: 25 }, { analysis: gate }] } },
        {},
        subscriptions,
      );
      app.health = "bad";
      await app.release("v2");
      await app.expectStatus({ phase: "Degraded" });
      await app.expectSizes({ v1: 4, v2: 0 });

      await eventually(() => expect(slack.requests).toHaveLength(1));
      const [{ channel, text }] = bodiesAt(slack);
      expect(channel).toBe("releases");
      expect(text.split("\n")).toEqual([
        expect.stringContaining(`Rollout ${app.ns.name}/web aborted update to revision 2`),
        'Metric health measured bad; it passes when result == "good", and fails when result == "bad"',
        "Images: web:v2",
      ]);
      // Its first message is still unanswered, and the abort waits behind that.
      expect(new Set(bodiesAt(stuck).map(({ trigger }) => trigger))).toEqual(new Set(["on-rollout-updated"]));

      await eventually(async () =>
        expect(
          (await app.ns.events("web")).filter(({ reason }) => reason?.startsWith("Notification")),
        ).toMatchObject([{ type: "Warning", message: expect.stringContaining('"email" is not supported') }]),
      );
      await eventually(async () =>
        expect(await shared.metrics("analysis")).toContain(
          `notification_send_success{namespace="${app.ns.name}",name="web",type="Warning",reason="RolloutAborted"} 1`,
        ),
      );
      expect(shared.log("analysis")).not.toContain(SLACK_TOKEN);
    },
  );

  test.concurrent("a Stage announces its Promotion, in order", async () => {
    const ns = await createProject(shared);
    await createStage(ns, "qa");
    const triggers = ["on-promotion-started", "on-promotion-succeeded", "on-verification-passed"];
    await ns.patch(Stage, "qa", {
      metadata: subscribing(Object.fromEntries(triggers.map((each) => [`${each}.hook`, "qa"]))),
    });
    await promote(ns, "first", "qa", await createFreight(ns, "v7"));

    const heard = () => bodiesAt(hook).filter(({ recipient }) => recipient === "qa");
    await eventually(() => expect(heard().map(({ trigger }) => trigger)).toEqual(triggers));
    expect(heard()[1]).toMatchObject({
      object: { kind: "Stage", namespace: ns.name, name: "qa" },
      message: expect.stringMatching(
        `^Stage ${ns.name}/qa: Promotion first succeeded\nFreight \\S+: ${IMAGE}:v7$`,
      ),
    });
  });
});
