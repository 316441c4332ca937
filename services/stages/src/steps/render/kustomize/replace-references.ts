import { isPair, isScalar, visit } from "yaml";
import { type Splice, withSplices } from "../../files/formats/splice.ts";
import { parseYaml } from "../../files/formats/yaml.ts";
import { FETCHED } from "./fields.ts";

const FIELDS = new Set(FETCHED.map((field) => field.toLowerCase()));

/** Puts paths in place of a kustomization's URLs. The same URL in an annotation, or any other field, stays. */
export function replaceReferences(text: string, paths: ReadonlyMap<string, string>): string {
  const splices: Splice[] = [];
  for (const document of parseYaml(text, { schema: "failsafe" }))
    visit(document, {
      Scalar(role, { value, range }, ancestors) {
        const path = role !== "key" && paths.get(String(value));
        if (!path || !range) return;
        const names = ancestors.flatMap((node) =>
          isPair(node) && isScalar(node.key) ? String(node.key.value) : [],
        );
        if (!FIELDS.has(names.join(".").toLowerCase())) return;
        // A block scalar's range takes in its last line break.
        const end = range[0] + text.slice(range[0], range[1]).trimEnd().length;
        splices.push({ start: range[0], end, text: JSON.stringify(path) });
      },
    });
  return withSplices(text, splices);
}
