import { Application, ApplicationHealth, refOf } from "@slipway/resources";
import type { ObservePass } from "@slipway/runtime";
import type { ReportingContext } from "../context.ts";
import { isRecordOf, type Report, type ReportingState, stateOf } from "../state.ts";

export interface Retry {
  readonly reportId: string;
  readonly at: number;
  readonly failures: number;
}

/** Only the oldest report of each kind is ever attempted. */
export type Retries = Readonly<Partial<Record<Report["kind"], Retry | undefined>>>;

export interface Observed {
  readonly record: ApplicationHealth;
  readonly state: ReportingState;
  /** Undefined once it is deleted. Its last reports are still sent. */
  readonly application: Application | undefined;
  readonly retries: Retries;
  /** The ids of the reports that this pass has tried to send. */
  readonly attempted: readonly string[];
}

export async function observe(
  { scope }: ReportingContext,
  retries: Map<string, Retries>,
  { key, reader }: ObservePass<unknown>,
): Promise<Observed | undefined> {
  const record = await reader.get(ApplicationHealth, refOf(key));
  const state = stateOf(record);
  if (!state?.outbox.length) retries.delete(key);
  if (record === undefined || state === undefined) return undefined;

  const found = await reader.get(Application, refOf(key));
  const application = found && isRecordOf(record, found) ? found : undefined;
  if (!scope.handles(application ?? record)) return undefined;
  return { record, state, application, retries: retries.get(key) ?? {}, attempted: [] };
}
