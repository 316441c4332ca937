import { expect, test } from "@jest/globals";
import { Upgrade } from "@slipway/api/ibu";
import { REBOOT_LIMIT_MS } from "@slipway/api/reboot";
import { AnalysisTemplate, Rollout, Stage } from "@slipway/resources";
import { encode } from "../../packages/dashboard/src/wire.ts";
import { accountWith } from "../support/accounts.ts";
import {
  App,
  createProject,
  eventually,
  gate,
  rolloutManifest,
  serveHttp,
  shared,
} from "../support/index.ts";
import { createFreight, createPromotion, createStage, running } from "../support/stages.ts";
import { browsing, confirm, describeWithBrowser } from "./browser.ts";

const PAUSING = { canary: { steps: [{ setWeight: 25 }, { pause: {} }, { setWeight: 50 }, { pause: {} }] } };

async function pausedCanary() {
  const app = await App.deploy(shared, PAUSING);
  await app.release("v2");
  await app.expectStatus({ phase: "Paused" });
  return app;
}

const panel = (page, name) => page.getByRole("region", { name, exact: true });
const expectText = (locator, text) => eventually(async () => expect(await locator.innerText()).toMatch(text));

describeWithBrowser("the dashboard", () => {
  const { open, newPage } = browsing();

  test("follows a canary without reloading, and promotes, aborts and retries it", async () => {
    const strategy = {
      canary: { ...PAUSING.canary, analysis: { templates: [{ templateName: "success" }] } },
    };
    const app = await App.prepare(shared, strategy);
    const metric = { name: "success", interval: "1s", successCondition: "result >= 0.95" };
    const { provider } = (await app.ns.get(AnalysisTemplate, "gate")).spec.metrics[0];
    await app.ns.create(AnalysisTemplate, {
      metadata: { name: "success" },
      spec: { metrics: [{ ...metric, provider }] },
    });
    await app.ns.create(Rollout, rolloutManifest(strategy));
    await app.expectStatus({ phase: "Healthy" });
    app.health = "0.99";
    const { page } = await open(app.ns.name, "/rollouts");
    let loads = 0;
    page.on("load", () => loads++);
    await page.getByRole("link", { name: /^web.*Healthy/ }).click();
    await expectText(panel(page, "Why"), "Rollout web is healthy");

    await app.release("v2");
    await expectText(panel(page, "Why"), "is paused at step 2 of 4");
    await expectText(panel(page, "Traffic to the new revision"), /Wanted\s+25%\s+Real\s+25%/);
    await expectText(
      panel(page, "Revisions"),
      /Revision 2\s+canary\s+web:v2\s+1 of 1 available.*Revision 1\s+stable/s,
    );
    await expectText(panel(page, "Measurements"), "pass ≥ 0.95");
    await panel(page, "Measurements").locator("svg circle").nth(1).waitFor();

    // "Why" is asked for separately. A question that is put before the rest shows the pause goes out of date.
    await page.getByRole("main").getByText("Paused", { exact: true }).first().waitFor();
    await confirm(page, "Promote");
    await expectText(panel(page, "Traffic to the new revision"), /Wanted\s+50%\s+Real\s+50%/);

    await page.getByRole("button", { name: "Abort" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Cancel" }).click();
    expect((await app.status()).abort).toBeFalsy();
    await confirm(page, "Abort");
    await app.expectSizes({ v1: 4, v2: 0 });
    await expectText(panel(page, "Why"), "Rollout web is aborted");
    await expectText(panel(page, "Timeline"), "going back to the stable revision — admin");

    await confirm(page, "Retry");
    await app.expectStatus({ phase: "Paused", currentStepIndex: 1 });
    expect(loads).toBe(0);
  });

  test("a question that has gone out of date cannot be confirmed", async () => {
    const app = await pausedCanary();
    const { page } = await open(app.ns.name, `/rollouts/${app.ns.name}/web`);
    await page.getByRole("button", { name: "Promote", exact: true }).click();
    await app.editStatus({ pauseConditions: null });
    await expectText(page.getByRole("dialog"), "Things have moved on");
    expect(await page.getByRole("dialog").getByRole("button", { name: "Promote" }).isDisabled()).toBe(true);
  });

  test("skipping a step has a button of its own, and the step is shown as waived", async () => {
    const app = await App.deploy(shared, { canary: { steps: [{ setWeight: 25 }, { pause: {} }] } });
    await app.release("v2", { "slipway/sim-ready": "false" });
    const { page } = await open(app.ns.name, `/rollouts/${app.ns.name}/web`);
    await expectText(panel(page, "Revisions"), /Revision 2\s+canary/);
    expect(await page.getByRole("button", { name: "Promote", exact: true }).count()).toBe(0);
    await confirm(page, "Skip step");
    await expectText(panel(page, "Steps"), /»\s+setWeight\s+25\s+waived \(Skipped\)/);
  });

  test("an action carries the revision that was on show", async () => {
    const app = await pausedCanary();
    const { page } = await open(app.ns.name, "/rollouts");
    const sent = [];
    page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => sent.push(JSON.parse(payload))));
    await page.getByRole("link", { name: /^web/ }).click();
    await page.reload();
    await confirm(page, "Promote");
    await app.expectStatus({ phase: "Paused", currentStepIndex: 3 });
    await confirm(page, "Abort");
    await confirm(page, "Retry");
    await eventually(() =>
      expect(sent.filter(({ method }) => /^(promote|abort|retry)/.test(method))).toMatchObject([
        { request: { expectedRevision: 2, expectedStep: 1 } },
        { request: { expectedRevision: 2 } },
        { request: { expectedRevision: 2 } },
      ]),
    );
  });

  test("a viewer sees the Rollout, and cannot abort it or see another namespace", async () => {
    const app = await pausedCanary();
    const token = await accountWith(app.ns, "viewer", ["get", "list", "watch"], ["rollouts.argoproj.io"]);
    const { page } = await open(app.ns.name, `/rollouts/${app.ns.name}/web`, { token });
    await confirm(page, "Abort");
    await expectText(page.getByRole("dialog"), /viewer" may not patch rollouts.argoproj.io\/status/);
    expect((await app.status()).abort).toBeFalsy();

    await page.keyboard.press("Escape");
    await page.getByLabel("Namespace").fill("default");
    await page.keyboard.press("Enter");
    await expectText(page.getByRole("main"), 'may not watch rollouts.argoproj.io in namespace "default"');
  });

  test("shows a pipeline, and approves and promotes Freight in it", async () => {
    const ns = await createProject(shared);
    await createStage(ns, "test");
    await createStage(ns, "prod", { stages: ["test"] });
    await createFreight(ns, "1.4.0");
    const { page } = await open(ns.name, "/pipelines");
    const box = (name) => panel(page, "Pipeline").getByRole("button", { name: new RegExp(`^${name}`) });
    await expectText(panel(page, "Why"), "Stage test waits for somebody to promote");
    expect((await box("test").boundingBox()).x).toBeLessThan((await box("prod").boundingBox()).x);

    await confirm(page, "Approve", panel(page, "Freight for prod"));
    await confirm(page, "Promote", panel(page, "Freight for prod"));
    await expectText(box("prod"), /Verified.*shop:1\.4\.0/s);
    expect(await box("test").innerText()).not.toContain("1.4.0");
    expect((await ns.get(Stage, "prod")).status.lastPromotion.status.phase).toBe("Succeeded");
    await box("test").click();
    await panel(page, "Freight for test").waitFor();

    await page.getByRole("link", { name: "Node upgrade" }).click();
    await expectText(page.getByRole("main"), "no ostree host is configured");
  });

  test("tells a node's reboot from a lost connection, and shows how its upgrade ended", async () => {
    const { page } = await open("default", "/timeline");
    const main = page.getByRole("main");
    // This sandbox has no node to reboot, so the test answers the page's watch itself.
    let [reply, tell] = [{}, () => {}];
    await page.routeWebSocket(/grpc/, (socket) => {
      const bridge = socket.connectToServer();
      socket.onMessage((text) => {
        const { id, method } = JSON.parse(text);
        if (method !== "watchUpgrade") return bridge.send(text);
        tell = () => socket.send(encode({ id, ...reply }));
        tell();
      });
    });
    async function answer(next, text) {
      reply = next;
      tell();
      // The page calls again 2 s after an error.
      await page.clock.fastForward(2000);
      await expectText(main, text);
    }
    const showing = (upgrade) => ({
      response: { upgrade: Upgrade.fromPartial({ version: "3.0.0", runningVersion: "2.0.0", ...upgrade }) },
    });
    const down = { error: { code: "UNAVAILABLE", message: "the connection was refused" } };
    await page.clock.install();
    await page.reload();
    await page.getByRole("link", { name: "Node upgrade" }).click();

    await answer(showing({ stage: "Upgrade", state: "Running", rebootExpected: true }), /Upgrade running/i);
    await answer(down, "the node is rebooting");
    expect(await page.getByRole("alert").allInnerTexts()).toEqual([expect.not.stringContaining("refused")]);
    await page.clock.fastForward(REBOOT_LIMIT_MS);
    await expectText(main, "has not come back within 15 minutes (the connection was refused)");

    const lastOutcome = { result: "RolledBackAutomatically", summary: "was rolled back: <b>no GPU" };
    const keptData = [{ name: "a", path: "/kept/a", releaseCommand: "slipway ibu release a" }];
    await answer(
      showing({ stage: "Idle", state: "Succeeded", lastOutcome, keptData }),
      /Running version\s+2\.0\.0/,
    );
    await expectText(panel(page, "Last upgrade"), "was rolled back: <b>no GPU");
    await expectText(panel(page, "Kept data"), /\/kept\/a.*slipway ibu release a/s);
    expect(await main.innerText()).not.toMatch(/succeeded|3\.0\.0/i);
    await answer(down, "This is out of date: the connection was refused");
  });

  test("markup in a name, a value or a message stays text", async () => {
    const markup = '<img src=x onerror="window.ran=1"><b>bold</b>';
    const ns = await createProject(shared);
    const app = new App(ns);
    const { url } = await serveHttp((_request, response) => response.end(markup));
    const metric = { name: markup, successCondition: `result == '<i>' `, provider: { web: { url } } };
    await ns.create(AnalysisTemplate, { metadata: { name: "gate" }, spec: { metrics: [metric] } });
    await ns.create(Rollout, rolloutManifest({ canary: { steps: [{ analysis: gate }] } }, { replicas: 1 }));
    await app.expectStatus({ phase: "Healthy" });
    await app.release(markup.replaceAll(" ", "/"));
    await createStage(ns, "prod", { direct: true }, running({ uses: "fail", config: { message: markup } }));
    await createPromotion(ns, "ship", "prod", await createFreight(ns, markup));
    await app.expectStatus({ phase: "Degraded" });

    const { page } = await open(ns.name, "/rollouts");
    for (const [route, where] of [
      ["/rollouts", page.getByRole("link", { name: /^web/ })],
      [`/rollouts/${ns.name}/web`, panel(page, "Why")],
      [`/rollouts/${ns.name}/web`, panel(page, "Measurements")],
      [`/pipelines/${ns.name}`, panel(page, "Latest Promotion")],
      ["/timeline", page.getByRole("table")],
      [`/rollouts/${ns.name}/${encodeURIComponent("<b>bold")}`, page.getByRole("alert")],
    ]) {
      await page.evaluate((hash) => (location.hash = hash), route);
      await expectText(where, "<b>bold");
      expect(await page.locator("main img, main b, main i").count()).toBe(0);
    }
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
  });

  test("another origin cannot act, even with the key, and the page's own cannot without it", async () => {
    const app = await pausedCanary();
    const { page, url } = await open(app.ns.name, "/rollouts");
    const key = url.searchParams.get("key");
    expect(page.url()).not.toContain(key);
    const abort = {
      id: 1,
      api: "rollouts",
      method: "abortRollout",
      request: { namespace: app.ns.name, name: "web" },
    };
    const tryFrom = (from, host, withKey) =>
      from.evaluate(
        ([address, message]) =>
          new Promise((resolve) => {
            const socket = new WebSocket(address);
            socket.onopen = () => socket.send(message);
            socket.onmessage = () => resolve("answered");
            socket.onclose = () => resolve("refused");
          }),
        [`ws://${host}/grpc?key=${withKey}`, JSON.stringify(abort)],
      );

    const other = await serveHttp((_request, response) =>
      response.setHeader("content-type", "text/html").end(`<iframe src="${url}"></iframe>`),
    );
    const stranger = await newPage();
    await stranger.goto(other.url);
    expect(await tryFrom(stranger, url.host, key)).toBe("refused");
    expect(await stranger.frames()[1].locator("#app").count()).toBe(0);

    const rebound = `rebound.test:${url.port}`;
    expect((await stranger.goto(`http://${rebound}/`)).status()).toBe(403);
    expect(await tryFrom(stranger, rebound, key)).toBe("refused");
    expect(await tryFrom(page, url.host, "x".repeat(key.length))).toBe("refused");
    expect((await app.status()).abort).toBeFalsy();

    expect(await tryFrom(page, url.host, key)).toBe("answered");
    expect((await app.status()).abort).toBe(true);
  });

  test("can be used by keyboard alone, in the dark, and says when it has lost its connection", async () => {
    const app = await pausedCanary();
    await app.ns.create(Rollout, rolloutManifest({ canary: {} }, { selector: {} }, { name: "other" }));
    const { page, cli } = await open(app.ns.name, "/rollouts", { colorScheme: "dark" });
    await page.getByRole("link", { name: /^other/ }).waitFor();
    const background = () =>
      page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]).then(Number);
    expect(await background()).toBeLessThan(64);

    await page.keyboard.press("/");
    await page.keyboard.type("paused WEB");
    await page.getByRole("link", { name: /^other/ }).waitFor({ state: "detached" });
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Abort" }).waitFor();
    const focused = () => page.evaluate(() => document.activeElement.innerText);
    for (let presses = 0; presses < 20 && (await focused()) !== "Abort"; presses++)
      await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await eventually(async () => expect(await focused()).toBe("Cancel"));
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await app.expectStatus({ abort: true });

    await page.getByRole("button", { name: "Light" }).click();
    await eventually(async () => expect(await background()).toBeGreaterThan(192));
    cli.child.kill();
    await expectText(page.getByRole("alert").first(), "This is out of date");
    expect((await cli.finished).code).toBe(0);
  });
});
