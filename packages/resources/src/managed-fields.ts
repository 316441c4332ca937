// Who has written which fields. Cached objects do not have this, so it needs an object straight from the API server.
import type { KubeObject } from "./object.ts";

export interface FieldManager {
  readonly manager: string;
  /** "Apply" is a server-side apply. */
  readonly operation: "Apply" | "Update";
  readonly time?: string;
  readonly subresource?: string;
  readonly fieldsV1?: FieldSet;
}

interface FieldSet {
  readonly [field: string]: FieldSet | undefined;
}

/** Leaves out those that have written only the status. */
export function fieldManagersOf({ metadata }: KubeObject): FieldManager[] {
  const { managedFields = [] } = metadata as { managedFields?: readonly FieldManager[] };
  return managedFields.filter(({ subresource }) => subresource !== "status");
}

/** Whether it has set the field, something inside it, or an atomic map or list around it. */
export function ownsField({ fieldsV1 }: FieldManager, path: readonly string[]): boolean {
  let fields = fieldsV1;
  for (const name of path) {
    fields = fields?.[`f:${name}`];
    if (fields === undefined) return false;
    if (Object.keys(fields).length === 0) break;
  }
  return true;
}
