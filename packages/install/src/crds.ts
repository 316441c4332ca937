import { apiVersionOf, resourceName } from "@slipway/resources";
import { definitionsWith } from "@slipway/resources/definitions";
import { checked, type Definition } from "@slipway/resources/schema";
import { ROUTER_SCHEMAS } from "@slipway/routers";
import { z } from "zod";
import type { Manifest } from "./manifest.ts";

export const DEFINITIONS: readonly Definition[] = definitionsWith(ROUTER_SCHEMAS);

export function crdManifests(): Manifest[] {
  return DEFINITIONS.map(crdOf);
}

function crdOf(definition: Definition): Manifest {
  const { kind, description, shortNames, categories, spec, body, rules, status, subresources, columns } =
    definition;
  const root = z
    .object({
      apiVersion: z
        .string()
        .optional()
        .describe(`The API group and version, which is \`${apiVersionOf(kind)}\`.`),
      kind: z.string().optional().describe(`The kind of the object, which is \`${kind.kind}\`.`),
      // The API server refuses a description here, and publishes its own.
      metadata: z.object({}).optional(),
      ...(spec && { spec }),
      ...body?.shape,
      ...(status && { status: status.optional() }),
    })
    .describe(description);
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: resourceName(kind) },
    spec: {
      group: kind.group,
      scope: kind.namespaced ? "Namespaced" : "Cluster",
      names: {
        kind: kind.kind,
        listKind: `${kind.kind}List`,
        plural: kind.plural,
        singular: kind.kind.toLowerCase(),
        shortNames,
        ...(categories && { categories }),
      },
      versions: [
        {
          name: kind.version,
          served: true,
          storage: true,
          ...(subresources && { subresources }),
          additionalPrinterColumns: columns,
          schema: { openAPIV3Schema: structuralSchema(rules ? checked(root, ...rules) : root) },
        },
      ],
    },
  };
}

/** The subset of OpenAPI that the API server accepts in a CRD. */
export function structuralSchema(schema: z.ZodType): object {
  return z.toJSONSchema(schema, {
    target: "openapi-3.0",
    io: "input",
    override: ({ jsonSchema: node }) => {
      if (node["x-kubernetes-int-or-string"] === true) node.anyOf = [{ type: "integer" }, { type: "string" }];
      // A schema that is wrapped, as in `nullable()`, comes here twice.
      if (node.type === "integer" && node.format === undefined) {
        node.format = node.maximum === 2 ** 31 - 1 ? "int32" : "int64";
        // No format is unsigned, so only such a range needs spelling out.
        if (node.minimum !== 0) {
          delete node.minimum;
          delete node.maximum;
        }
      }
      if (isEmpty(node.properties)) delete node.properties;
      if (isEmpty(node.additionalProperties)) {
        delete node.additionalProperties;
        node["x-kubernetes-preserve-unknown-fields"] = true;
      }
    },
  });
}

function isEmpty(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length === 0;
}
