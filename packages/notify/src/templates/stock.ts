import type { Template } from "../config.ts";

/** The sentences of the templates that Argo Rollouts installs, with `_` for each action. */
const STOCK_MESSAGE =
  /^(Rollout _( has been (aborted|completed|paused|updated)| step number _\/_ has been completed|'s analysis run (failed|is running|is in error state))|Scaling Rollout _'s replicaset to _)\.$/;

/** Drops a message that is Argo Rollouts' stock text, which gives no cause, so that the default message is used. */
export function withoutStockMessage(template: Template): Template {
  const outline = template.message?.trim().replace(/\{\{.*?\}\}/g, "_") ?? "";
  return STOCK_MESSAGE.test(outline) ? { ...template, message: undefined } : template;
}
