import type { Warehouse } from "@slipway/resources";
import { defineTask } from "@slipway/workers/task";
import type { Receiver } from "../reconcilers/project-configs/receivers.ts";
import { fromArtifactory } from "./artifactory.ts";
import { fromAzure } from "./azure.ts";
import { fromBitbucket } from "./bitbucket.ts";
import { type Delivery, RequestError, type Selection, type WarehouseSelection } from "./delivery.ts";
import { fromDockerHub } from "./docker-hub.ts";
import { fromAnySender } from "./generic.ts";
import { fromGitea } from "./gitea.ts";
import { fromGitHub } from "./github.ts";
import { fromGitLab } from "./gitlab.ts";
import { fromHarbor } from "./harbor.ts";
import { fromQuay } from "./quay.ts";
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
    selection: WarehouseSelection;
    warehouses: readonly Pick<Warehouse, "metadata" | "spec">[];
  }) => warehouses.filter((each) => isSelected(each, selection)).map(({ metadata }) => metadata.name),
);

function selectionOf({ receiver, delivery, now }: Received): Selection {
  const { kind, secret, actions, virtualRepoName } = receiver;
  switch (kind) {
    case "artifactory":
      return fromArtifactory(delivery, secret, virtualRepoName);
    case "azure":
      return fromAzure(delivery);
    case "bitbucket":
      return fromBitbucket(delivery, secret);
    case "dockerhub":
      return fromDockerHub(delivery);
    case "generic":
      return fromAnySender(delivery, actions, now);
    case "gitea":
      return fromGitea(delivery, secret);
    case "github":
      return fromGitHub(delivery, secret);
    case "gitlab":
      return fromGitLab(delivery, secret);
    case "harbor":
      return fromHarbor(delivery, secret);
    case "quay":
      return fromQuay(delivery);
  }
}
