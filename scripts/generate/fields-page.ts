// The page of one custom kind, with a section and a table for each object in its schema.
import { slug } from "github-slugger";
import { code, page, prose, table } from "./markdown.ts";

interface Schema {
  readonly type?: string;
  readonly format?: string;
  readonly description?: string;
  readonly enum?: readonly string[];
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly items?: Schema;
  readonly additionalProperties?: Schema;
  readonly "x-kubernetes-int-or-string"?: boolean;
}

export interface CrdSpec {
  readonly group: string;
  readonly scope: string;
  readonly names: {
    readonly kind: string;
    readonly singular: string;
    readonly shortNames: readonly string[];
  };
  readonly versions: readonly [
    { readonly name: string; readonly schema: { readonly openAPIV3Schema: Schema } },
  ];
}

interface Field {
  readonly name: string;
  /** As `kubectl explain` takes it, with no marks for lists and maps. It is empty for the whole object. */
  readonly path: string;
  readonly schema: Schema;
  readonly isRequired: boolean;
}

export const SOURCE = "the schemas in packages/resources and packages/routers";

const TOP_LEVEL = "Top-level fields";
const DEFAULT = / Defaults to (.+)\.$/;

/** The fields that hold one of Kubernetes' own types, which the pages do not expand. */
const KUBERNETES_TYPES = new Map([
  ["metadata", "ObjectMeta"],
  ["spec.template", "PodTemplateSpec"],
  ["spec.templates.template", "PodTemplateSpec"],
  ["spec.metrics.provider.job.spec", "JobSpec"],
]);

/** The API server allows no description of `metadata` in a CRD. */
const METADATA = "The object's name, labels, annotations and other metadata.";

export function fieldsPage(
  { group, scope, names, versions: [version] }: CrdSpec,
  explainedIn: string,
): string {
  const root: Field = { name: "", path: "", schema: version.schema.openAPIV3Schema, isRequired: true };
  const objects = objectsFrom(root);
  const shortNames = names.shortNames.map(code).join(", ") || "None";
  return page(`${names.kind} fields`, SOURCE, [
    prose(root.schema.description ?? ""),
    `This page lists the fields. For how they work together, see ${explainedIn}.`,
    table(["API version", "Scope", "Short names"], [[code(`${group}/${version.name}`), scope, shortNames]]),
    ...objects.flatMap((object) => sectionOf(object, names.singular)),
    "## All paths",
    `Each path links to the table that describes it. You can also pass a path to ${code(`kubectl explain ${names.singular}.PATH`)}.`,
    pathsUnder(root).join("\n"),
  ]);
}

function sectionOf(object: Field, singular: string): string[] {
  const { path, schema } = object;
  const rows = fieldsOf(object).map((field) => rowOf(field, singular));
  const fields = table(["Field", "Type", "Required or default", "Description"], rows);
  if (path === "") return [`## ${TOP_LEVEL}`, fields];

  const entries = entryOf(schema) === schema ? "" : " Each entry has these fields.";
  return [
    `${path.includes(".") ? "###" : "##"} ${code(path)}`,
    prose(schema.description ?? "") + entries,
    fields,
  ];
}

function rowOf(field: Field, singular: string): string[] {
  const { name, path, schema, isRequired } = field;
  const description = path === "metadata" ? METADATA : (schema.description ?? "");
  const kubernetesType = KUBERNETES_TYPES.get(path);
  const pointer = kubernetesType
    ? ` This is Kubernetes' own type, and ${code(`kubectl explain ${singular}.${path}`)} lists its fields.`
    : "";
  return [
    fieldsOf(field).length > 0 ? `[${code(name)}](${anchorOf(field)})` : code(name),
    kubernetesType ?? typeOf(schema),
    isRequired ? "Required" : prose(DEFAULT.exec(description)?.[1] ?? ""),
    prose(description.replace(DEFAULT, "")) + pointer,
  ];
}

function typeOf(schema: Schema): string {
  const entry = entryOf(schema);
  if (entry !== schema) return `${schema.items ? "list" : "map"} of ${pluralTypeOf(entry)}`;
  if (schema.enum) return schema.enum.filter(Boolean).map(code).join(", ");
  if (schema["x-kubernetes-int-or-string"]) return "integer or string";
  if (schema.format === "date-time") return "timestamp";
  return schema.type ?? "any";
}

function pluralTypeOf(schema: Schema): string {
  if (schema.enum) return typeOf(schema);
  return schema.type ? `${schema.type}s` : "any values";
}

/** The schema of each entry of a list or map. Any other schema is returned as it is. */
function entryOf(schema: Schema): Schema {
  return schema.items ?? schema.additionalProperties ?? schema;
}

/** In alphabetical order, as `kubectl explain` lists them. */
function fieldsOf({ path, schema }: Field): Field[] {
  if (KUBERNETES_TYPES.has(path)) return [];
  const { properties = {}, required = [] } = entryOf(schema);
  return Object.entries(properties)
    .toSorted(([a], [b]) => a.localeCompare(b, "en"))
    .map(([name, child]) => ({
      name,
      path: path ? `${path}.${name}` : name,
      schema: child,
      isRequired: required.includes(name),
    }));
}

/** The field and its descendants, as far as they have fields of their own. */
function objectsFrom(field: Field): Field[] {
  const children = fieldsOf(field);
  return children.length > 0 ? [field, ...children.flatMap(objectsFrom)] : [];
}

function pathsUnder(object: Field): string[] {
  return fieldsOf(object).flatMap((field) => [
    `- [${code(field.path)}](${anchorOf(object)})`,
    ...pathsUnder(field),
  ]);
}

function anchorOf({ path }: Field): string {
  return `#${slug(path || TOP_LEVEL)}`;
}
