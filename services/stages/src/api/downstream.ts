// Which Freight goes to which Stages when it is promoted downstream. A refusal is thrown.
import { failedPrecondition } from "@slipway/api/errors";
import { type Freight, isDeleting, namespaceOf, type Stage } from "@slipway/resources";
import { entryFor, newestFirst, requestFor } from "../reconcilers/stages/availability.ts";
import { currentFreight, isControlFlow } from "../reconcilers/stages/observed.ts";
import { called, freightCalled } from "./choose-freight.ts";

export interface Delivery {
  readonly stage: Stage;
  readonly freight: Freight;
}

export function deliveriesFrom(
  upstream: Stage,
  asked: { readonly freight: string; readonly warehouse: string },
  stages: readonly Stage[],
  all: readonly Freight[],
): Delivery[] {
  const { name } = upstream.metadata;
  const isWanted = ({ origin }: Freight): boolean =>
    requestFor(upstream, origin) !== undefined && (asked.warehouse === "" || origin.name === asked.warehouse);
  const chosen = asked.freight
    ? [freightCalled({ namespace: namespaceOf(upstream), name: asked.freight }, all, isWanted)]
    : offeredBy(upstream, all);
  const freight = chosen.filter(isWanted);
  if (freight.length === 0) throw failedPrecondition(`Stage "${name}" has no such Freight to pass on`);

  const deliveries = stages
    .filter((stage) => !isControlFlow(stage) && !isDeleting(stage))
    .toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name))
    .flatMap((stage) =>
      freight
        .filter(({ origin }) => requestFor(stage, origin)?.sources.stages?.includes(name))
        .map((each) => ({ stage, freight: each })),
    );
  if (deliveries.length > 0) return deliveries;
  throw failedPrecondition(
    `no Stage with steps takes ${freight.map(called).join(" or ")} from Stage "${name}"`,
  );
}

/** At most one from each origin. */
function offeredBy(stage: Stage, all: readonly Freight[]): Freight[] {
  if (!isControlFlow(stage))
    return all.filter(({ metadata }) => currentFreight(stage.status).includes(metadata.name));
  const passed = all
    .filter(({ status }) => entryFor(status?.verifiedIn, stage.metadata.name))
    .sort(newestFirst);
  return stage.spec.requestedFreight.flatMap(
    (request) => passed.find(({ origin }) => requestFor(stage, origin) === request) ?? [],
  );
}
