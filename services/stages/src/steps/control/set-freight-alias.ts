import { sleep } from "@slipway/async";
import { Freight, KARGO, namespaceOf } from "@slipway/resources";
import { z } from "zod";
import { retryApiCall } from "../../clients/kubernetes/retry.ts";
import { aliasOf, isLabelValue } from "../../model/alias.ts";
import { nonEmpty } from "../files/fields.ts";
import { defineStep, type Outcome, type StepContext } from "../step.ts";

const MAX_BACKOFF_MS = 500;

/**
 * No admission webhook keeps aliases unique, so the step looks for another holder before and after it writes. Of two
 * writers at least one sees the other. That one puts its old alias back, and starts again.
 */
export const setFreightAlias = defineStep({
  config: z.strictObject({ name: nonEmpty, alias: nonEmpty }),
  async run({ name, alias }, context) {
    const { promotion, cluster, signal } = context;
    if (!isLabelValue(alias))
      return failed(
        `the alias "${alias}" must be at most 63 letters, digits, dots, dashes and underscores, with a letter or digit at each end`,
      );

    async function look(): Promise<{ freight: Freight | undefined; rival: Freight | undefined }> {
      const all = await retryApiCall(
        () => cluster.live.list(Freight, { namespace: namespaceOf(promotion) }),
        signal,
      );
      const freight = all.find(({ metadata }) => metadata.name === name);
      // Commands take a name or an alias in the same place.
      const rival = all.find(
        (each) => each !== freight && [aliasOf(each), each.metadata.name].includes(alias),
      );
      return { freight, rival };
    }

    for (;;) {
      const { freight, rival } = await look();
      if (!freight) return failed(`Freight ${name} does not exist`);
      if (rival) return failed(`the alias "${alias}" is taken by Freight ${rival.metadata.name}`);

      const before = aliasOf(freight);
      await writeAlias(name, alias, context);
      if (!(await look()).rival)
        return { status: "Succeeded", message: `Freight ${name} has the alias "${alias}"` };
      await writeAlias(name, before, context);
      await sleep(Math.random() * MAX_BACKOFF_MS, signal);
    }
  },
});

function failed(message: string): Outcome {
  return { status: "Failed", message };
}

/** Freight that is left without an alias is given a free one by its reconciler. */
function writeAlias(
  name: string,
  alias: string | undefined,
  { promotion, cluster, signal }: StepContext,
): Promise<void> {
  const label = alias !== undefined && isLabelValue(alias) ? alias : undefined;
  const patch = { alias: alias ?? null, metadata: { labels: { [KARGO.alias]: label ?? null } } };
  return retryApiCall(async () => {
    const freight = await cluster.refresh(Freight, { namespace: namespaceOf(promotion), name });
    if (!freight) throw new Error(`Freight ${name} was deleted`);
    if (freight.alias !== alias || freight.metadata.labels?.[KARGO.alias] !== label)
      await cluster.patch(Freight, freight, patch, { signal });
  }, signal);
}
