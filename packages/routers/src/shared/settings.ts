import type { Reader } from "@slipway/cluster";
import type { Kind, KubeObject, Ref } from "@slipway/resources";
import { RouterConfigError } from "../router.ts";

/** One entry of a router's settings, with its path under `trafficRouting`. */
export interface Named<T> {
  readonly field: string;
  readonly value: T;
}

/** A setting that has a singular and a plural form, such as `ingress` and `ingresses`. */
export interface OneOrMany<T> {
  readonly fields: readonly [one: string, many: string];
  readonly one: T | undefined;
  readonly many: readonly T[] | undefined;
}

export function entriesOf<T>({ fields, one, many = [] }: OneOrMany<T>): Named<T>[] {
  return [
    ...(one ? [{ field: fields[0], value: one }] : []),
    ...many.flatMap((value, index) =>
      many.indexOf(value) === index ? [{ field: `${fields[1]}[${index}]`, value }] : [],
    ),
  ];
}

export function requireEntries<T>(setting: OneOrMany<T>): Named<T>[] {
  const { fields, one, many = [] } = setting;
  if (Boolean(one) === many.length > 0)
    throw new RouterConfigError(fields[0], one, `exactly one of ${fields.join(" and ")} must be set`);
  return entriesOf(setting);
}

export async function requireObject<T extends KubeObject>(
  reader: Reader,
  kind: Kind<T>,
  ref: Ref,
  field: string,
  hint = "",
): Promise<T> {
  const object = await reader.get(kind, ref);
  if (object === undefined)
    throw new RouterConfigError(
      field,
      ref.name,
      `${kind.kind} "${ref.name}" not found in namespace "${ref.namespace}"${hint}`,
    );
  return object;
}
