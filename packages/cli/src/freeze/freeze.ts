import type { FrozenObject } from "@slipway/api/freeze";
import { ClientError, Status } from "nice-grpc";
import { CliError } from "../cli-error.ts";
import type { Session } from "../session.ts";
import { print, serialised } from "../terminal/output.ts";
import { printable } from "../terminal/text.ts";

export interface FreezeOptions {
  readonly selector?: string;
  readonly allNamespaces?: boolean;
  readonly reason?: string;
}

/**
 * Freezes or thaws both Stages and Rollouts as far as it can, then fails if any matching object was not changed as
 * asked.
 */
export async function freeze(session: Session, frozen: boolean, options: FreezeOptions): Promise<void> {
  const { selector = "", allNamespaces, reason = "" } = options;
  const namespace = allNamespaces ? "" : session.namespace;
  const request = { freeze: { namespace, labelSelector: selector.replace(/^=/, ""), frozen, reason } };
  const errors: string[] = [];

  async function tried(
    kind: string,
    call: Promise<{ objects: FrozenObject[] }>,
  ): Promise<(FrozenObject & { kind: string })[]> {
    try {
      return (await call).objects.map((object) => ({ kind, ...object }));
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      // The gateway does not offer a service that is switched off.
      if (error.code !== Status.UNIMPLEMENTED) errors.push(`${kind}s: ${error.details}`);
      return [];
    }
  }

  // Stages first, since they are what changes Rollouts.
  const objects = [
    ...(await tried("stage", session.stages.freezeStages(request))),
    ...(await tried("rollout", session.rollouts.freezeRollouts(request))),
  ];
  const state = frozen ? "frozen" : "thawed";
  const lines = objects.map(({ kind, name, changed, foreign, ...object }) => {
    const outcome = foreign ? "is another controller's, and goes on" : changed ? state : `already ${state}`;
    return printable(`${kind} ${object.namespace}/${name} ${outcome}`);
  });
  if (session.format) await print(serialised({ objects }, session.format));
  else for (const line of lines) await print(line);

  if (objects.some(({ foreign }) => foreign)) errors.push("some objects are not Slipway's to freeze");
  if (errors.length > 0) throw new CliError([...new Set(errors)].join("; "));
  if (frozen && objects.length === 0) throw new CliError("no Rollout or Stage matches, so nothing is frozen");
}
