import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { KARGO_GROUP } from "@slipway/resources";
import { crdManifests } from "@slipway/install";
import { parseAllDocuments } from "yaml";
import { createProject, describeWithCorpus, inCorpus, shared } from "../support/index.ts";

const objectsIn = (folder: string) =>
  readdirSync(inCorpus("kargo", folder))
    .flatMap((file) => parseAllDocuments(readFileSync(inCorpus("kargo", folder, file), "utf8")))
    .map((document) => document.toJS());

/** The paths in their schema that ours would prune, or would refuse for their type or absence. */
function gaps(theirs, ours, path = ""): string[] {
  if (ours === undefined || (ours.type && theirs.type && ours.type !== theirs.type)) return [path];
  if (ours["x-kubernetes-preserve-unknown-fields"]) return [];
  return [
    ...(ours.required ?? [])
      .filter((name) => !theirs.required?.includes(name))
      .map((name) => `${path}.${name} is required`),
    ...Object.entries(theirs.properties ?? {}).flatMap(([name, field]) =>
      gaps(field, ours.properties?.[name], `${path}.${name}`),
    ),
    ...["items", "additionalProperties"].flatMap((key) =>
      theirs[key] ? gaps(theirs[key], ours[key], `${path}[]`) : [],
    ),
  ];
}

describeWithCorpus("Kargo's kinds", () => {
  test("every field of Kargo's CRDs is in ours", () => {
    const schemaOf = (crd) => crd?.spec.versions[0].schema.openAPIV3Schema;
    const theirs = objectsIn("crds");
    const ours = new Map(crdManifests().map((crd) => [crd.metadata.name, crd]));
    expect(theirs).toHaveLength(9);
    expect(
      theirs.flatMap((crd) =>
        gaps(schemaOf(crd), schemaOf(ours.get(crd.metadata.name)), crd.spec.names.kind),
      ),
    ).toEqual([]);
  });

  // A dry run, because the Warehouses name public registries.
  test("Kargo's documented manifests apply with nothing pruned", async () => {
    const project = await createProject(shared);
    const items = objectsIn("manifests")
      .filter((object) => object?.apiVersion.startsWith(KARGO_GROUP))
      .map((object) => ({ ...object, metadata: { name: object.metadata.name } }));
    const stored = await project.kubectl(
      ["apply", "--dry-run=server", "--validate=strict", "--output=json", "--filename=-"],
      JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    );
    expect(items.length).toBeGreaterThan(15);
    expect(JSON.parse(stored).items).toMatchObject(items);
  });
});
