import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Connection } from "@slipway/api";
import { openBridge } from "@slipway/dashboard";
import { KubeClient } from "@slipway/kube";
import { stopAll } from "../cluster/control.ts";
import { type Layout, layoutOf } from "../cluster/layout.ts";
import { readSandbox } from "../cluster/read.ts";
import { up, type UpOptions } from "../cluster/up.ts";
import { onExit } from "../on-exit.ts";
import { toStderr } from "../progress.ts";
import { shellWord } from "../shell-word.ts";
import { Narrator } from "./narrator.ts";

export interface DemoContext {
  readonly layout: Layout;
  /** The cluster's administrator. */
  readonly client: KubeClient;
  readonly narrator: Narrator;
  /** Registers the cleanup of something that must run for as long as the sandbox does. */
  readonly atEnd: (stop: () => unknown) => void;
}

export interface Scenario {
  /** The opening lines, which say what is real and what is simulated. */
  readonly preface: readonly string[];
  readonly sandbox?: Omit<UpOptions, "dir">;
  /** Throws unless every step had its expected result. Returns commands to try next; `slipway` is how the user calls the CLI. */
  play(context: DemoContext, slipway: string): Promise<readonly string[]>;
}

export async function inDemoSandbox(scenario: Scenario, { once }: { readonly once: boolean }): Promise<void> {
  const narrator = new Narrator();
  await inTemporarySandbox(async (layout) => {
    narrator.say(`${scenario.preface.join("\n")}\n`);
    await up({ ...scenario.sandbox, dir: layout.dir }, toStderr);

    const client = KubeClient.fromKubeconfig(layout.kubeconfig("admin"));
    const stops: (() => unknown)[] = [() => client.disconnect()];
    const slipway = process.env["npm_lifecycle_event"] === undefined ? "slipway" : "npm run -s slipway --";
    try {
      const dashboard = await openDashboard(layout, (stop) => stops.unshift(stop));
      narrator.say(`\nWatch it in the dashboard: ${dashboard}`);
      const suggestions = await scenario.play(
        { layout, client, narrator, atEnd: (stop) => stops.unshift(stop) },
        slipway,
      );
      if (once) return;
      narrator.heading("The sandbox is still up. To go on, in another terminal:");
      for (const line of [`. ${shellWord(layout.env)}`, ...suggestions]) narrator.say(`  ${line}`);
      narrator.say(`\nThe dashboard is at ${dashboard}`);
      narrator.say("Ctrl-C stops it and removes its files.");
      await untilInterrupted();
    } finally {
      for (const stop of stops) await stop();
    }
  });
}

/** Starts the dashboard as the sandbox's administrator, and returns its address. */
async function openDashboard({ dir }: Layout, atEnd: DemoContext["atEnd"]): Promise<string> {
  // Node warns of grpc-js giving an IP address as the TLS server name, which the user can do nothing about.
  process.noDeprecation = true;
  const { SLIPWAY_ADDRESS: address, SLIPWAY_TOKEN: token, SLIPWAY_CA_FILE: caFile } = readSandbox(dir).env;
  const connection = new Connection({ address, ca: readFileSync(caFile), token: () => token });
  atEnd(() => connection.close());
  const bridge = await openBridge(connection, { namespace: "" });
  atEnd(() => bridge.close());
  return bridge.url;
}

async function inTemporarySandbox(work: (layout: Layout) => Promise<void>): Promise<void> {
  let layout: Layout | undefined;
  const remove = (): void => {
    if (layout === undefined) return;
    stopAll(layout);
    rmSync(layout.dir, { recursive: true, force: true });
  };
  // Registered before the directory exists, so that a signal can never leave it behind.
  const release = onExit(remove);
  try {
    layout = layoutOf(mkdtempSync(join(tmpdir(), "slipway-demo-")));
    await work(layout);
  } finally {
    remove();
    release();
  }
}

/** Signal handlers alone do not keep a process alive. */
function untilInterrupted(): Promise<never> {
  return new Promise(() => setInterval(() => {}, 3600_000));
}
