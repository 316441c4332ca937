// The schemas that CRDs give to Kubernetes' own types. Whatever Kubernetes accepts, they store unchanged.
import { z } from "zod";
import { anyJson, int32, intOrString, schemaless, time } from "../schema.ts";
import type { JobSpec, PodTemplateSpec } from "../workloads.ts";
import { jobSpec } from "./job.ts";
import { podTemplate } from "./pod.ts";
import type { Shape } from "./shape.ts";

/** Go always writes these, but Kubernetes accepts a pod without them. */
const MAY_BE_OMITTED = new Set(["value", "lun", "sources"]);

// Lazy, because they are large and only the CRDs and `lint` look inside them.
export const podTemplateSchema = z.lazy(() => schemaOf(podTemplate)) as z.ZodType<PodTemplateSpec>;
export const jobSpecSchema = z.lazy(() => schemaOf(jobSpec)) as z.ZodType<JobSpec>;

function schemaOf(shape: Shape): z.ZodType {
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
      return z.array(schemaOf(shape.of).nullable());
    case "map":
      return z.record(z.string(), schemaOf(shape.of).nullable());
    case "struct":
      return z.object(
        Object.fromEntries(
          [...shape.fields, ...shape.newerFields].map(([name, field]) => [name, fieldSchemaOf(name, field)]),
        ),
      );
  }
}

/** Go reads null as the zero value, and writes it too, as in `creationTimestamp: null` or for an empty list. */
function fieldSchemaOf(name: string, field: Shape): z.ZodType {
  const schema = schemaOf(field);
  if (!isRequired(name, field)) return schema.nullish();
  return field.kind === "list" ? schema.nullable() : schema;
}

function isRequired(name: string, { kind, required, always, pointer }: Shape): boolean {
  const hasInvalidZero = ["string", "int32", "list"].includes(kind) && !pointer && !MAY_BE_OMITTED.has(name);
  return required === true || (always === true && hasInvalidZero);
}
