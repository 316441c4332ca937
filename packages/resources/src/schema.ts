// The building blocks of the CRDs' schemas. Every field has a description, for `kubectl explain` and for the field
// reference. The reference reads a default from a last sentence of the form "Defaults to X."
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
  /** What the kind is for, as `kubectl explain` and the field reference show it. */
  readonly description: string;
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

export const labelsAndAnnotations = optionals({
  labels: stringMap.describe("The labels to add."),
  annotations: stringMap.describe("The annotations to add."),
});

export const labelSelector = optionals({
  matchLabels: stringMap.describe("Labels that must all be present with these values."),
  matchExpressions: z
    .array(
      z.object({
        key: z.string().describe("The label to test."),
        operator: z.string().describe("The test: `In`, `NotIn`, `Exists` or `DoesNotExist`."),
        values: z.array(z.string()).optional().describe("The values for `In` and `NotIn`."),
      }),
    )
    .describe("Tests on labels, which must all pass."),
});

const CONDITION_STATUS = "Whether the condition holds: `True`, `False` or `Unknown`.";

/** The fields that the conditions of every kind have. */
export const conditionFields = {
  type: z.string().describe("The aspect of the object that the condition reports on."),
  status: z.string().describe(CONDITION_STATUS),
  reason: z.string().describe("The cause of the status, as one word for programs to compare."),
  message: z.string().describe("The cause of the status, for people to read."),
};
export const lastTransitionTime = time.describe("When the condition's `status` last changed.");

export const condition = z.object({
  ...conditionFields,
  lastUpdateTime: time.describe("When Slipway last rewrote the condition."),
  lastTransitionTime,
});

export const observedGeneration = z
  .int()
  .describe("The `metadata.generation` that Slipway had seen when it wrote this status.");

/** Any JSON value. */
export const anyJson = z.unknown().meta({ "x-kubernetes-preserve-unknown-fields": true });

/** As Kubernetes' own kinds have them. */
const standardCondition = z.object({
  ...conditionFields,
  status: z.enum(["True", "False", "Unknown"]).describe(CONDITION_STATUS),
  lastTransitionTime,
  observedGeneration: observedGeneration.optional(),
});
export const standardConditions = z.array(standardCondition);

export type StandardCondition = Described<typeof standardCondition>;
export type IntOrString = Described<typeof intOrString>;
export type LabelsAndAnnotations = Described<typeof labelsAndAnnotations>;
export type Condition = Described<typeof condition>;
