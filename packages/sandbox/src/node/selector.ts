import type { LabelRequirement, LabelSelector } from "@slipway/resources";

const REQUIREMENT = /(!?)([\w./-]+)(?:\s*(!=|==?)\s*([\w.-]*)|\s+(in|notin)\s*\(([^)]*)\))?/g;

/** Reads the text form that Kubernetes' clients send. */
export function parseSelector(text: string): LabelSelector {
  const matchExpressions = [...text.matchAll(REQUIREMENT)].map(
    ([, not, key = "", sign, value, word, list]): LabelRequirement => {
      const values = (value ?? list)?.split(",").map((each) => each.trim());
      if (values === undefined) return { key, operator: not ? "DoesNotExist" : "Exists" };
      return { key, operator: sign === "!=" || word === "notin" ? "NotIn" : "In", values };
    },
  );
  return { matchExpressions };
}
