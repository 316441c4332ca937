import { backoff, messageOf } from "@slipway/async";
import type { Event } from "@slipway/kube";
import { Application, ApplicationHealth, ConfigMap, keyOf, type Ref, refOf } from "@slipway/resources";
import type { Controller, ControllerPass, Reconciled } from "@slipway/runtime";
import { HostUnavailable } from "../../clients/hosting/errors.ts";
import { retryApiCall } from "../../clients/kubernetes/retry.ts";
import { webUrl } from "./addresses.ts";
import { Connection, isFinal } from "./connection.ts";
import { ledgerOf, metadataFor, type Report } from "./ledger.ts";
import { failed, healthyRevisionUpdated, notAllowed } from "./notices.ts";
import { forbiddenIn } from "./permission.ts";
import { postComment } from "./post-comment.ts";
import { postStatus } from "./post-status.ts";
import { isRecordOf, type Reporting } from "./reporting.ts";
import { type Outcome, settle } from "./settle.ts";

export const COURIER_KEY = "github";

const RETRY = { firstMs: 1000, maxMs: 120_000 };

interface Wait {
  readonly until: number;
  readonly failures: number;
}

interface Delivery extends ControllerPass {
  readonly ref: Ref;
  readonly report: Report;
  /** Undefined once it is gone. Its last reports still go out. */
  readonly application: Application | undefined;
  readonly failures: number;
  readonly notify: (notice: Event) => void;
}

/** Carries the outboxes to GitHub, one request at a time. A report leaves its outbox only after it has arrived. */
export function courier({ cluster, events, scope, config, clock }: Reporting): Controller {
  const connection = new Connection(config, clock);
  /** By key, then by report. A restart forgets them, which costs one early attempt. */
  const waits = new Map<string, Map<string, Wait>>();

  async function reconcile(key: string, pass: ControllerPass): Promise<Reconciled> {
    const ref = refOf(key);
    const cached = await cluster.get(ApplicationHealth, ref);
    const ledger = ledgerOf(cached);
    if (!ledger?.outbox.length) waits.delete(key);
    if (cached === undefined || ledger === undefined) return {};
    const namesake = await cluster.get(Application, ref);
    const application = namesake && isRecordOf(cached, namesake) ? namesake : undefined;
    if (!scope.handles(application ?? cached)) return {};

    if (ledger.outbox.length === 0) {
      const metadata = metadataFor(ledger, cached, application);
      if (metadata) await cluster.patch(ApplicationHealth, cached, { metadata }, { signal: pass.signal });
      return {};
    }

    // No resourceVersion guards a post, and the last owner may have delivered what the cache still shows.
    const outbox = ledgerOf(await cluster.refresh(ApplicationHealth, ref))?.outbox ?? [];
    const notify = (notice: Event): void => application && events.record(application, notice);
    const waiting = new Map<string, Wait>();
    for (const report of nextOfEachKind(outbox)) {
      let wait = waits.get(key)?.get(report.id);
      if (wait === undefined || wait.until <= clock.now()) {
        const failures = (wait?.failures ?? 0) + 1;
        const until = await deliver({ ...pass, ref, report, application, failures, notify });
        wait = until === undefined ? undefined : { until, failures };
      }
      if (wait) waiting.set(report.id, wait);
    }
    waits.set(key, waiting);
    // Recording a delivery wakes the key for the next, behind the other Applications.
    return waiting.size > 0 ? { wakeAt: Math.min(...[...waiting.values()].map(({ until }) => until)) } : {};
  }

  /** Returns when to try again, if the report is still to be delivered. */
  async function deliver(delivery: Delivery): Promise<number | undefined> {
    const { ref, report, application, notify, signal } = delivery;
    const outcome = await post(delivery);
    const revision = report.kind === "comment" && outcome.kind === "done" && report.healthyRevision;

    // The observer may have added to the ledger meanwhile.
    return retryApiCall(async () => {
      let record = await cluster.get(ApplicationHealth, ref);
      const before = ledgerOf(record);
      if (record === undefined || before === undefined) return undefined;
      if (revision && revision !== record.status?.lastHealthyRevision) {
        const status = { lastHealthyRevision: revision };
        record = await cluster.patch(
          ApplicationHealth,
          record,
          { status },
          { subresource: "status", signal },
        );
        notify(healthyRevisionUpdated(report));
      }
      const attempt = { report, outcome, application, host: config.host };
      const { ledger, notice, retryAt } = settle(before, attempt, clock.now());
      const metadata = metadataFor(ledger, record, application);
      if (metadata) await cluster.patch(ApplicationHealth, record, { metadata }, { signal });
      if (notice) notify(notice);
      return retryAt;
    }, signal);
  }

  async function post(delivery: Delivery): Promise<Outcome> {
    const { ref, report, application, failures, notify, signal, log } = delivery;
    if (report.kind === "comment" && report.commits.length === 0) return { kind: "done" };
    // The outbox is stored in the cluster, and may be older than the Application's sources or the operator's list.
    const forbidden = application && forbiddenIn(report, application, config);
    if (forbidden) {
      notify(failed(report, notAllowed(forbidden)));
      return { kind: "refused" };
    }
    try {
      const posting = {
        github: await connection.open(signal),
        link: await linkTo(delivery),
        name: ref.name,
        notify,
      };
      const posted =
        report.kind === "status"
          ? postStatus(report, posting, failures > 1)
          : postComment(report, posting, config.commitComments);
      return { kind: await posted };
    } catch (error) {
      signal.throwIfAborted();
      const cause = messageOf(error);
      log.warn({ cause, change: report.change }, `cannot post a ${report.kind} to GitHub`);
      if (isFinal(error)) {
        notify(failed(report, cause));
        return { kind: "refused" };
      }
      const askedMs = error instanceof HostUnavailable ? error.waitMs : 0;
      return { kind: "unavailable", cause, waitMs: Math.max(askedMs, backoff(RETRY, failures)) };
    }
  }

  async function linkTo({ ref, log }: Delivery): Promise<string | undefined> {
    try {
      const base = webUrl((await cluster.get(ConfigMap, { ...ref, name: "argocd-cm" }))?.data?.url);
      if (base === undefined) throw new Error("the ConfigMap argocd-cm has no usable url");
      return `${base.replace(/\/+$/, "")}/applications/${ref.name}`;
    } catch (error) {
      log.info({ cause: messageOf(error) }, "reporting without a link to Argo CD");
      return undefined;
    }
  }

  return {
    kind: ApplicationHealth,
    dependsOn: [Application, ApplicationHealth],
    worksWithoutBus: false,
    // GitHub asks for requests to be made serially, so one replica makes them all.
    concurrency: 1,
    shareOf: () => COURIER_KEY,
    forget: (key) => waits.delete(key),
    watch(wake) {
      cluster.onChange(Application, ({ object, after }) => after ?? wake(keyOf(object.metadata)));
      scope.onChange(() => cluster.peek(ApplicationHealth).forEach(({ metadata }) => wake(keyOf(metadata))));
    },
    reconcile,
  };
}

/** Statuses keep their order, and so do comments. A deployment that does not exist yet holds up no comment. */
function nextOfEachKind(outbox: readonly Report[]): Report[] {
  return outbox.filter((report) => report === outbox.find(({ kind }) => kind === report.kind));
}
