import type { Warehouse } from "@slipway/resources";
import { defineTask } from "@slipway/workers/task";
import type { Receiver } from "../reconcilers/project-configs/receivers.ts";
import { type Delivery, RequestError, type Selection } from "./delivery.ts";
import { fromDockerHub } from "./docker-hub.ts";
import { fromAnySender } from "./generic.ts";
import { fromGitHub } from "./github.ts";
import { isSelected } from "./subscribers.ts";

interface Received {
  readonly receiver: Receiver;
  readonly delivery: Delivery;
  readonly now: number;
}

type Reading = { readonly selection: Selection } | { readonly status: number; readonly message: string };

/** A refusal is returned, because a thrown error would lose its status on the way back. */
export const READ_DELIVERY = defineTask("reading the webhook", (received: Received): Reading => {
  try {
    return { selection: selectionOf(received) };
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    return { status: error.status, message: error.message };
  }
});

export const SELECT_WAREHOUSES = defineTask(
  "choosing the Warehouses to refresh",
  ({
    selection,
    warehouses,
  }: {
    selection: Selection;
    warehouses: readonly Pick<Warehouse, "metadata" | "spec">[];
  }) => warehouses.filter((each) => isSelected(each, selection)).map(({ metadata }) => metadata.name),
);

function selectionOf({ receiver: { kind, secret, actions }, delivery, now }: Received): Selection {
  switch (kind) {
    case "github":
      return fromGitHub(delivery, secret);
    case "dockerhub":
      return fromDockerHub(delivery);
    case "generic":
      return fromAnySender(delivery, actions, now);
  }
}
