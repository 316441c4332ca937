import type { App, SetWeightsRequest } from "@slipway/api/traffic-targets";
import type { Session } from "../session.ts";
import { print, serialised, warn } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";
import { tableOf, warningsOf } from "./table.ts";

export async function get({ traffic, namespace, format }: Session, name: string): Promise<void> {
  const { app } = await traffic.getApp({ namespace, name });
  if (app === undefined) throw new Error("the answer holds no app");
  await print(format ? serialised(app, format) : tableOf([app], false).join("\n"));
  warningsOf([app]).forEach(warn);
}

export async function list({ traffic, namespace, format }: Session, allNamespaces: boolean): Promise<void> {
  const apps: App[] = [];
  let pageToken = "";
  do {
    const page = await traffic.listApps({
      namespace: allNamespaces ? "" : namespace,
      pageSize: 0,
      pageToken,
    });
    apps.push(...page.apps);
    pageToken = page.nextPageToken;
  } while (pageToken !== "");

  if (format) await print(serialised({ apps }, format));
  else if (apps.length > 0) await print(tableOf(apps, allNamespaces).join("\n"));
  else
    console.error(
      `No app has a TrafficTarget in ${allNamespaces ? "any namespace" : `namespace "${namespace}"`}.`,
    );
  warningsOf(apps).forEach(warn);
}

export async function set(
  { traffic, namespace, format }: Session,
  change: Omit<SetWeightsRequest, "namespace">,
): Promise<void> {
  const answer = await traffic.setWeights({ namespace, ...change });
  if (format) return print(serialised(answer, format));
  answer.caveats.map(printable).forEach(warn);
  const lines = answer.changed.map((name) => `traffictarget "${printable(name)}" changed`);
  await print(lines.join("\n") || `app "${printable(change.name)}" unchanged: it has these weights`);
}
