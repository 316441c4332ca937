import { backoff, messageOf } from "@slipway/async";
import type { Event } from "@slipway/kube";
import { type Application, ConfigMap, type Ref } from "@slipway/resources";
import type { Pass } from "@slipway/runtime";
import { HostUnavailable } from "../../../clients/hosting/errors.ts";
import { webUrl } from "../addresses.ts";
import type { ReportingContext } from "../context.ts";
import { failed, notAllowed } from "../events.ts";
import { forbiddenIn } from "../permission.ts";
import type { Report } from "../state.ts";
import { type Connection, isFinal } from "./connection.ts";
import { postComment } from "./post-comment.ts";
import { postStatus } from "./post-status.ts";
import type { SendResult } from "./result.ts";

const RETRY = { firstMs: 1000, maxMs: 120_000 };

export interface PostPorts extends ReportingContext {
  readonly connection: Connection;
}

export interface Delivery extends Pick<Pass, "signal" | "log"> {
  readonly ref: Ref;
  readonly report: Report;
  readonly attempt: number;
  readonly application: Application | undefined;
  readonly recordEvent: (event: Event) => void;
}

/** One attempt to post a report. Throws only if the signal aborts. */
export async function post(ports: PostPorts, delivery: Delivery): Promise<SendResult> {
  const { config, connection } = ports;
  const { ref, report, application, attempt, recordEvent, signal, log } = delivery;
  if (report.kind === "comment" && report.commits.length === 0) return { kind: "done" };
  // The Application's sources, or the operator's list, may have changed since the report was queued.
  const forbidden = application && forbiddenIn(report, application, config);
  if (forbidden) {
    recordEvent(failed(report, notAllowed(forbidden)));
    return { kind: "rejected" };
  }
  try {
    const github = await connection.open(signal);
    const context = { github, link: await argoCdLink(ports, delivery), name: ref.name, recordEvent };
    const posted =
      report.kind === "status"
        ? postStatus(report, context, attempt > 1)
        : postComment(report, context, config.commitComments);
    return { kind: await posted };
  } catch (error) {
    signal.throwIfAborted();
    const cause = messageOf(error);
    log.warn({ cause, change: report.change }, `cannot post a ${report.kind} to GitHub`);
    if (isFinal(error)) {
      recordEvent(failed(report, cause));
      return { kind: "rejected" };
    }
    const askedMs = error instanceof HostUnavailable ? error.waitMs : 0;
    return { kind: "unavailable", cause, waitMs: Math.max(askedMs, backoff(RETRY, attempt)) };
  }
}

async function argoCdLink({ cluster }: PostPorts, { ref, log }: Delivery): Promise<string | undefined> {
  try {
    const base = webUrl((await cluster.get(ConfigMap, { ...ref, name: "argocd-cm" }))?.data?.url);
    if (base === undefined) throw new Error("the ConfigMap argocd-cm has no usable url");
    return `${base.replace(/\/+$/, "")}/applications/${ref.name}`;
  } catch (error) {
    log.info({ cause: messageOf(error) }, "reporting without a link to Argo CD");
    return undefined;
  }
}
