import { expect, test } from "@jest/globals";
import { crdManifests } from "./crds.ts";

const CRDS = crdManifests().map((crd) => [crd.metadata.name, crd] as const);

/** The schema's own path and those of its fields, where they have no description that ends as a sentence. */
function undescribed(schema, path: string): string[] {
  return [...(schema.description?.endsWith(".") ? [] : [path]), ...undescribedFields(schema, path)];
}

function undescribedFields(schema, path: string): string[] {
  const entry = schema.items ?? schema.additionalProperties;
  if (entry) return undescribedFields(entry, path);
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) =>
    undescribed(field, `${path}.${name}`),
  );
}

test.each(CRDS)("every field of %s has a description", (_name, { spec }) => {
  const { singular } = spec.names;
  const paths = spec.versions.flatMap(({ schema }) => undescribed(schema.openAPIV3Schema, singular));
  // The API server refuses a CRD that describes `metadata`.
  expect(paths).toEqual([`${singular}.metadata`]);
});

// A client-side `kubectl apply` copies the CRD into an annotation, and all annotations share 256 KiB. The rest is for
// the annotation in which `slipway crds adopt` saves the CRD that it replaced.
test.each(CRDS)("%s leaves room in kubectl's last-applied annotation", (_name, crd) => {
  expect(Buffer.byteLength(JSON.stringify(crd))).toBeLessThan(168 * 1024);
});
