// Validates a manifest against its CRD, as the API server would.
import { dotted, errorAt, type Finding, intendedName, type KubeObject, type Path } from "@slipway/resources";
import { DEFINITIONS, structuralSchema } from "@slipway/install";
import { z } from "zod";
import { groupOf, intendedApiVersion } from "./api-versions.ts";

export interface SchemaResult {
  readonly findings: readonly Finding[];
  /** The object with its misspelt fields corrected, so that each typo is reported once. */
  readonly object: KubeObject;
  /** It is of a kind that Slipway defines. */
  readonly isOurs: boolean;
}

interface SchemaNode {
  readonly properties?: Readonly<Record<string, SchemaNode>>;
  readonly items?: SchemaNode;
  readonly additionalProperties?: SchemaNode;
  readonly "x-kubernetes-preserve-unknown-fields"?: boolean;
}

const NAME = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const SET_BY_SERVER = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "managedFields",
  "selfLink",
];

const metadata = z
  .object({
    ...Object.fromEntries(
      [...SET_BY_SERVER, "ownerReferences", "finalizers"].map((key) => [key, z.unknown()]),
    ),
    name: z.string().max(253).regex(NAME, "must be lower-case letters, digits, - and ."),
    generateName: z.string(),
    namespace: z.string(),
    labels: z.record(z.string(), z.string()),
    annotations: z.record(z.string(), z.string()),
  })
  .partial()
  .refine(({ name, generateName }) => name ?? generateName, { path: ["name"], message: "must be set" });

const SCHEMAS = DEFINITIONS.map(({ kind, spec, body }) => {
  const envelope = { apiVersion: z.string(), kind: z.string(), metadata, status: z.unknown().optional() };
  const schema = z.object({ ...envelope, ...(spec && { spec }), ...body?.shape });
  return { kind, schema, fields: structuralSchema(schema) as SchemaNode };
});

export function checkSchema(given: KubeObject): SchemaResult {
  const apiVersion = intendedApiVersion(given) ?? given.apiVersion;
  const findings = given.apiVersion === apiVersion ? [] : [errorAt("apiVersion", `must be ${apiVersion}`)];
  const ofGroup = SCHEMAS.filter(({ kind }) => kind.group === groupOf(apiVersion));
  const found = ofGroup.find(({ kind }) => kind.kind === given.kind);
  if (found === undefined)
    return {
      object: { ...given, apiVersion },
      isOurs: false,
      findings: [...findings, ...misspeltKind(given, ofGroup)],
    };

  const object = correctSpelling({ ...given, apiVersion }, found.fields, [], findings) as KubeObject;
  const { error } = found.schema.safeParse(object, {
    error: ({ input }) => (input === undefined ? "must be set" : undefined),
  });
  for (const { path, message } of error?.issues ?? [])
    findings.push(errorAt(dotted(path), message.replace(/^Invalid \w+: /, "")));
  return { object, isOurs: true, findings };
}

/** Other tools have kinds in these groups too, so only a likely typo is reported. */
function misspeltKind({ kind }: KubeObject, ofGroup: typeof SCHEMAS): Finding[] {
  const intended = intendedName(
    kind,
    ofGroup.map((each) => each.kind.kind),
  );
  return intended === undefined ? [] : [errorAt("kind", `unknown kind; did you mean "${intended}"?`)];
}

function correctSpelling(
  value: unknown,
  node: SchemaNode | undefined,
  path: Path,
  findings: Finding[],
): unknown {
  if (typeof value !== "object" || value === null || node === undefined) return value;
  if (Array.isArray(value))
    return value.map((item, index) => correctSpelling(item, node.items, [...path, index], findings));

  const { properties = {}, additionalProperties } = node;
  const isClosed =
    node.properties !== undefined && !additionalProperties && !node["x-kubernetes-preserve-unknown-fields"];
  const entries = Object.entries(value).flatMap(([key, child]: [string, unknown]) => {
    const isKnown = Object.hasOwn(properties, key);
    if (isKnown || !isClosed)
      return [
        [
          key,
          correctSpelling(child, isKnown ? properties[key] : additionalProperties, [...path, key], findings),
        ],
      ];
    const intended = intendedName(key, Object.keys(properties));
    findings.push(
      errorAt(dotted([...path, key]), `unknown field${intended ? `; did you mean "${intended}"?` : ""}`),
    );
    return intended === undefined || Object.hasOwn(value, intended) ? [] : [[intended, child]];
  });
  return Object.fromEntries(entries);
}
