import { z } from "zod";
import { ageColumn, type Definition, optionals, schemaless } from "../schema.ts";
import { ApplicationHealth } from "./kinds.ts";

export const commenterDefinitions: readonly Definition[] = [
  {
    kind: ApplicationHealth,
    description:
      "An ApplicationHealth records what Slipway has reported to GitHub about the Argo CD Application of the same name. Slipway creates it, and you do not need to edit it.",
    shortNames: [],
    // argocd-commenter writes an empty one.
    spec: schemaless()
      .optional()
      .describe("An ApplicationHealth has no settings. Slipway ignores this field."),
    status: optionals({
      lastHealthyRevision: z
        .string()
        .describe(
          "The revision of the Application's first source that was last reported to GitHub as healthy.",
        ),
    }).describe("What Slipway has reported so far."),
    subresources: { status: {} },
    columns: [
      { name: "Last healthy revision", type: "string", jsonPath: ".status.lastHealthyRevision" },
      ageColumn,
    ],
  },
];
