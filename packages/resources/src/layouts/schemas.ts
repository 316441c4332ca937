// The schemas that CRDs give to Kubernetes' own types. Whatever Kubernetes accepts, they store unchanged.
import { z } from "zod";
import { anyJson, int32, intOrString, schemaless, time } from "../schema.ts";
import type { JobSpec, PodTemplateSpec } from "../workloads.ts";
import type { Descriptions } from "./descriptions/common.ts";
import { jobSpec as jobSpecDescriptions } from "./descriptions/job.ts";
import { podTemplate as podTemplateDescriptions } from "./descriptions/pod.ts";
import { jobSpec } from "./job.ts";
import { podTemplate } from "./pod.ts";
import type { Shape } from "./shape.ts";

/** Go always writes these, but Kubernetes accepts a pod without them. */
const MAY_BE_OMITTED = new Set(["value", "lun", "sources"]);

type Struct = Extract<Shape, { kind: "struct" }>;

/** Containers, probes and selectors appear many times. Sharing their schemas shortens the start of `slipway lint`. */
const built = new Map<Struct["fields"], { descriptions: Descriptions; schema: z.ZodType }>();

// Lazy, because they are large and only the CRDs and `lint` look inside them.
export const podTemplateSchema = z.lazy(() =>
  schemaOf(podTemplate, podTemplateDescriptions),
) as z.ZodType<PodTemplateSpec>;
export const jobSpecSchema = z.lazy(() => schemaOf(jobSpec, jobSpecDescriptions)) as z.ZodType<JobSpec>;

function schemaOf(shape: Shape, descriptions: Descriptions): z.ZodType {
  switch (shape.kind) {
    case "string":
      return z.string();
    case "boolean":
      return z.boolean();
    case "int32":
      return int32;
    case "int64":
      return z.int();
    case "intOrString":
      return intOrString;
    case "time":
      return time;
    case "json":
      return schemaless();
    // `cpu: 0.5` is neither an integer nor a string, and a CRD has no wider choice of types.
    case "quantity":
      return anyJson;
    case "list":
      return z.array(schemaOf(shape.of, descriptions).nullable());
    case "map":
      return z.record(z.string(), schemaOf(shape.of, descriptions).nullable());
    case "struct":
      return structSchemaOf(shape, descriptions);
  }
}

function structSchemaOf({ fields, newerFields }: Struct, descriptions: Descriptions): z.ZodType {
  const earlier = built.get(fields);
  if (earlier?.descriptions === descriptions) return earlier.schema;
  const schema = z.object(
    Object.fromEntries(
      [...fields, ...newerFields].map(([name, field]) => [name, fieldSchemaOf(name, field, descriptions)]),
    ),
  );
  built.set(fields, { descriptions, schema });
  return schema;
}

/** Go reads null as the zero value, and writes it too, as in `creationTimestamp: null` or for an empty list. */
function fieldSchemaOf(name: string, field: Shape, descriptions: Descriptions): z.ZodType {
  // A unit test of the CRDs reports a field that has no description.
  const entry = descriptions[name] ?? "";
  const [description, inner] = typeof entry === "string" ? [entry, {}] : entry;
  const schema = schemaOf(field, inner);
  if (!isRequired(name, field)) return schema.nullish().describe(description);
  return (field.kind === "list" ? schema.nullable() : schema).describe(description);
}

function isRequired(name: string, { kind, required, always, pointer }: Shape): boolean {
  const hasInvalidZero = ["string", "int32", "list"].includes(kind) && !pointer && !MAY_BE_OMITTED.has(name);
  return required === true || (always === true && hasInvalidZero);
}
