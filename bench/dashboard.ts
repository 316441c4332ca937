// The list of 2,000 Rollouts in Chromium, scrolled by a row in each frame while ten of them change each second.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { sleep } from "@slipway/async";
import type { KubeClient } from "@slipway/kube";
import { Rollout } from "@slipway/resources";
import type { Page } from "playwright-core";
import { CLI, inSandbox, until } from "./sandbox.ts";
import { median, percentile } from "./statistics.ts";
import { forEach, namesOf, rolloutOf } from "./workloads.ts";

const NAMES = namesOf(2000);
const SCROLLING = `(async () => {
  const gaps = [];
  const frame = () => new Promise(requestAnimationFrame);
  for (let last = await frame(); gaps.length < 600; ) {
    scrollBy(0, 44);
    const now = await frame();
    gaps.push(now - last);
    last = now;
  }
  return gaps;
})()`;

export function dashboard(): Promise<Record<string, number>> {
  return inSandbox(["stages=0", "ibu=0"], async (sandbox) => {
    const { env } = sandbox.read();
    const { client } = sandbox;
    await forEach(NAMES, (name) => client.create(Rollout, rolloutOf("default", name, 0)));
    await until("the Rollouts are healthy", async () => {
      await sleep(3000, undefined);
      return (await client.list(Rollout)).every(({ status }) => status?.phase === "Healthy");
    });

    const cli = spawn(process.execPath, [CLI, "dashboard", "--no-open"], { env });
    const { chromium } = await import("playwright-core");
    const browser = await chromium.launch({
      executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
      args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    try {
      const url = String(await once(cli.stdout, "data")).trim();
      return await measure(await browser.newPage({ viewport: { width: 1360, height: 860 } }), url, client);
    } finally {
      cli.kill();
      await browser.close();
    }
  });
}

async function measure(page: Page, url: string, client: KubeClient): Promise<Record<string, number>> {
  const openedAt = performance.now();
  await page.goto(`${url}#/rollouts`);
  await page.getByText(`${NAMES.length} Healthy`).waitFor();
  const loadMs = performance.now() - openedAt;

  const scrolled = new AbortController();
  const changing = (async () => {
    for (const name of NAMES) {
      if (scrolled.signal.aborted) return;
      const paused = client.patch(Rollout, { namespace: "default", name }, { spec: { paused: true } });
      await Promise.all([paused, sleep(100, scrolled.signal)]);
    }
  })();
  const frames = await page.evaluate<number[]>(SCROLLING);
  scrolled.abort();
  await changing;

  const typedAt = performance.now();
  await page.getByLabel("Search Rollouts").fill("app-1999");
  await page.getByRole("link", { name: /^app-1999/ }).waitFor();
  const searchMs = performance.now() - typedAt;
  return { loadMs, frameP50Ms: median(frames), frameP95Ms: percentile(frames, 0.95), searchMs };
}
