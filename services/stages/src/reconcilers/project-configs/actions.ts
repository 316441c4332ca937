// What a generic receiver is told to do.
import { z } from "zod";

const text = z.string();

const target = z.strictObject({
  kind: z.literal("Warehouse"),
  name: text.optional(),
  labelSelector: z
    .strictObject({
      matchLabels: z.record(text, text).default({}),
      matchExpressions: z
        .array(
          z.object({
            key: text,
            operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]),
            values: z.array(text).default([]),
          }),
        )
        .default([]),
    })
    .prefault({}),
  indexSelector: z
    .strictObject({
      matchIndices: z
        .array(
          z.object({
            key: z.literal("subscribedURLs"),
            operator: z.enum(["Equal", "Equals", "NotEqual"]),
            value: text,
          }),
        )
        .default([]),
    })
    .prefault({}),
});

export const action = z.strictObject({
  action: z.literal("Refresh"),
  whenExpression: text.optional(),
  /** Refreshing takes none. */
  parameters: z.record(text, text).optional(),
  targetSelectionCriteria: z.array(target).default([]),
});

export type Action = z.output<typeof action>;

export type Target = z.output<typeof target>;
