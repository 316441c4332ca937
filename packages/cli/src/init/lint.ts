import type { KubeObject, Validate } from "@slipway/resources";
import { check, type Entry, type LocatedFinding } from "../lint/check.ts";
import type { App } from "./app.ts";
import type { Document } from "./document.ts";

/** What `lint` would say of the documents, given as files together with the objects that they leave as they are. */
export async function findingsIn(
  documents: readonly Document[],
  { neighbours }: App,
  validators: readonly Validate[],
): Promise<LocatedFinding[]> {
  // JSON drops the fields that are undefined, as the output does.
  const printed = JSON.parse(JSON.stringify(documents.map(({ object }) => object))) as KubeObject[];
  const kept = neighbours.filter(
    (old) => !printed.some(({ kind, metadata }) => kind === old.kind && metadata.name === old.metadata.name),
  );
  const inFile = (object: KubeObject): Entry => ({ object, source: { file: "", lineOf: () => 0 } });
  const findings = await check(
    printed.map(inFile),
    { others: kept.map(inFile), isComplete: () => false },
    validators,
  );
  return findings.flat().map((finding) => ({ ...finding, file: undefined }));
}
