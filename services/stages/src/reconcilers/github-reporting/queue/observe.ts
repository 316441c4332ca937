import { Application, ApplicationHealth, type ApplicationResource, refOf } from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import type { ReportingContext } from "../context.ts";
import type { Permissions } from "../permission.ts";
import { isRecordOf } from "../state.ts";

export interface Observed extends Permissions {
  readonly application: Application;
  /** Holds the reporting state. */
  readonly record: ApplicationHealth | undefined;
  /** The label that says which controller handles the Application. The record gets a copy. */
  readonly instanceLabel: string;
  /** When reporting first ran in this cluster. Undefined until this process has loaded it. */
  readonly firstStart: number | undefined;
  /** Undefined until the Application's Rollouts have been checked in this pass. */
  readonly areRolloutsHealthy?: boolean;
  /** The Application's resources with their health. Undefined until that has been read in this pass. */
  readonly resources?: readonly ApplicationResource[];
}

export async function observe(
  { scope, config: { host, grants }, firstStart }: ReportingContext,
  { key, reader }: ObservePass<unknown>,
): Promise<Observed | undefined> {
  const application = await reader.get(Application, refOf(key));
  if (application === undefined || !scope.handles(application)) return undefined;
  const record = await reader.get(ApplicationHealth, refOf(key));
  if (record && !isRecordOf(record, application)) return undefined;
  return {
    application,
    record,
    host,
    grants,
    instanceLabel: scope.replaces.label,
    firstStart: firstStart.time,
  };
}
