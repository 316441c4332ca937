import { z } from "zod";
import type { Kind } from "./kind.ts";
import type { KubeObject } from "./object.ts";

export interface Column {
  readonly name: string;
  readonly type: "string" | "integer" | "date";
  readonly jsonPath: string;
  /** With 1, only `-o wide` shows it. */
  readonly priority?: 1;
}

export const ageColumn: Column = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };

/** A check in CEL, which the API server makes. */
export interface CelRule {
  readonly rule: string;
  readonly message: string;
}

/** What it takes to write the CRD of a kind. */
export interface Definition {
  readonly kind: Kind;
  readonly shortNames: readonly string[];
  readonly categories?: readonly string[];
  readonly spec?: z.ZodType;
  /** Top-level fields, for a kind that keeps its content outside a spec. */
  readonly body?: z.ZodObject;
  /** On the object as a whole. */
  readonly rules?: readonly CelRule[];
  readonly status?: z.ZodType;
  readonly subresources?: object;
  readonly columns: readonly Column[];
}

type DeepReadonly<T> = T extends object ? { readonly [Key in keyof T]: DeepReadonly<T[Key]> } : T;

/** The type that a schema describes. */
export type Described<Schema extends z.ZodType> = DeepReadonly<z.infer<Schema>>;

export interface CustomObject<Spec, Status> extends KubeObject {
  readonly spec: Spec;
  readonly status?: Status;
}

export const int32 = z.int32();
export const time = z.string().meta({ format: "date-time" });
export const stringMap = z.record(z.string(), z.string());
export const intOrString = z.union([z.int(), z.string()]).meta({ "x-kubernetes-int-or-string": true });

/** Any JSON object, which the API server stores without looking inside. The service that reads it checks it. */
export function schemaless<T = Readonly<Record<string, unknown>>>(): z.ZodType<NoInfer<T>> {
  return z.looseObject({}) as unknown as z.ZodType<T>;
}

export function checked<Schema extends z.ZodType>(schema: Schema, ...rules: readonly CelRule[]): Schema {
  return schema.meta({ "x-kubernetes-validations": rules });
}

/** The API server checks this only while the field is there, so its parent needs a rule against removal. */
export function immutable<Schema extends z.ZodType>(schema: Schema): Schema {
  return checked(schema, { rule: "self == oldSelf", message: "cannot be changed" });
}

/** An object whose fields are all optional. */
export function optionals<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ -readonly [Key in keyof Shape]: z.ZodOptional<Shape[Key]> }> {
  return z.object(shape).partial() as ReturnType<typeof optionals<Shape>>;
}

export const labelsAndAnnotations = optionals({ labels: stringMap, annotations: stringMap });

export const labelSelector = optionals({
  matchLabels: stringMap,
  matchExpressions: z.array(
    z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).optional() }),
  ),
});

export const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: z.string(),
  message: z.string(),
  lastUpdateTime: time,
  lastTransitionTime: time,
});

/** Any JSON value. */
export const anyJson = z.unknown().meta({ "x-kubernetes-preserve-unknown-fields": true });

/** As Kubernetes' own kinds have them. */
const standardCondition = z.object({
  type: z.string(),
  status: z.enum(["True", "False", "Unknown"]),
  reason: z.string(),
  message: z.string(),
  lastTransitionTime: time,
  observedGeneration: z.int().optional(),
});
export const standardConditions = z.array(standardCondition);

export type StandardCondition = Described<typeof standardCondition>;
export type IntOrString = Described<typeof intOrString>;
export type LabelsAndAnnotations = Described<typeof labelsAndAnnotations>;
export type Condition = Described<typeof condition>;
