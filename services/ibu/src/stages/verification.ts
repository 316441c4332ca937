import { createHash } from "node:crypto";
import type { TemplateReference } from "@slipway/api/analysis-runs";
import { messageOf } from "@slipway/async";
import {
  AnalysisRun,
  AnalysisTemplate,
  ClusterAnalysisTemplate,
  IBU_VERIFY_ANNOTATION,
  type ImageBasedUpgrade,
  resultOfRun,
} from "@slipway/resources";
import { ClientError, Status } from "nice-grpc";
import { readText } from "../host/files.ts";
import { type Host, TerminalError } from "../host/host.ts";
import { entryOf } from "../upgrades/history.ts";
import { type Report, REQUEUE, waiting } from "../upgrades/report.ts";
import type { StageContext, StagePorts } from "./handler.ts";

export const VERIFICATION_LABEL = "slipway/verifies-upgrade";

const REFERENCE = /^(?:(Cluster)?AnalysisTemplate\/)?([a-z0-9](?:[-.a-z0-9]*[a-z0-9])?)$/;

/** A copy of the annotation from before the pivot, so that removing the annotation does not skip the verification. */
const PINNED = "/var/lib/lca/slipway-verify";

export function pinTemplates(object: ImageBasedUpgrade, stateroot: string, host: Host): Promise<void> {
  return host.writeVarFile(stateroot, PINNED, object.metadata.annotations?.[IBU_VERIFY_ANNOTATION] ?? "");
}

export function templatesOf({ metadata }: ImageBasedUpgrade, pinned = ""): TemplateReference[] {
  const words = `${pinned} ${metadata.annotations?.[IBU_VERIFY_ANNOTATION] ?? ""}`
    .split(/[\s,]+/)
    .filter(Boolean);
  return [...new Set(words)].map((word) => {
    const [, cluster, name] = REFERENCE.exec(word) ?? [];
    if (name !== undefined) return { name, clusterScope: cluster !== undefined };
    throw new TerminalError(
      `${IBU_VERIFY_ANNOTATION}: "${word}" is neither NAME nor ClusterAnalysisTemplate/NAME`,
    );
  });
}

/** Returns undefined once the run has passed. Throws a `TerminalError` if it has ended in any other way. */
export function checkRun(name: string, run: AnalysisRun | undefined): Report | undefined {
  const result = resultOfRun(run);
  if (result === undefined) return waiting(`Verifying with AnalysisRun ${name}`, REQUEUE.short);
  const { phase, message } = result;
  if (phase === "Successful") return undefined;
  throw new TerminalError(`AnalysisRun ${name} ended ${phase}${message ? `: ${message}` : ""}`);
}

/** Finds a misspelt template name before the node reboots. */
export async function checkTemplates(
  object: ImageBasedUpgrade,
  { client, namespace }: StagePorts,
): Promise<void> {
  for (const { name, clusterScope } of templatesOf(object)) {
    const found = clusterScope
      ? await client.get(ClusterAnalysisTemplate, { name })
      : await client.get(AnalysisTemplate, { namespace, name });
    const what = clusterScope ? `ClusterAnalysisTemplate ${name}` : `AnalysisTemplate ${namespace}/${name}`;
    if (found === undefined) throw new TerminalError(`${IBU_VERIFY_ANNOTATION}: there is no ${what}`);
  }
}

export async function verify(
  { object, signal }: StageContext,
  { client, runs, namespace, host }: StagePorts,
): Promise<Report | undefined> {
  const templates = templatesOf(object, await readText(host.varPath((await host.boot()).stateroot, PINNED)));
  if (templates.length === 0) return undefined;

  // The object's UID changes whenever it is restored, so it is neither in the key nor the run's owner.
  const attempt = [object.spec?.seedImageRef?.version, entryOf(object.status?.history, "Upgrade")?.startTime];
  const key = createHash("sha256")
    .update(JSON.stringify([attempt, templates]))
    .digest("hex")
    .slice(0, 10);
  const request = {
    namespace,
    name: `upgrade-${key}`,
    key,
    templates,
    labels: { [VERIFICATION_LABEL]: "true" },
  };
  const { name } = await runs
    .startRun({ ...request, args: {}, annotations: {}, owners: [] }, { signal })
    .catch((error: unknown) => {
      const isTerminal = error instanceof ClientError && error.code === Status.FAILED_PRECONDITION;
      throw isTerminal ? new TerminalError(error.details, { cause: error }) : error;
    });
  return checkRun(name, await client.get(AnalysisRun, { namespace, name }));
}

/** An error is only logged: a leftover run is harmless, and an abort must work while `analysis` is down. */
export async function deleteVerifications(
  { log }: StageContext,
  { client, runs, namespace }: StagePorts,
): Promise<void> {
  try {
    for (const { metadata } of await client.list(AnalysisRun, {
      namespace,
      labelSelector: VERIFICATION_LABEL,
    }))
      await runs.deleteRun({ namespace, name: metadata.name });
  } catch (error) {
    log.warn({ cause: messageOf(error) }, "cannot delete the verification's AnalysisRun");
  }
}
