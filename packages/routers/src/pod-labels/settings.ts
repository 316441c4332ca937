import type { TrafficRouting } from "@slipway/resources";
import { z } from "zod";

export const POD_LABELS_PLUGIN = "slipway/pod-labels";
export const SERVICE_FIELD = `plugins[${POD_LABELS_PLUGIN}].service`;

// `validate` reports a `manageSelector` of another type, which must not hide the Service from the clean-up.
const settings = z.object({ service: z.string().min(1), manageSelector: z.unknown().optional() });

/** Undefined unless they name a Service. */
export function settingsIn(routing: TrafficRouting | undefined): z.infer<typeof settings> | undefined {
  return settings.safeParse(routing?.plugins?.[POD_LABELS_PLUGIN]).data;
}
