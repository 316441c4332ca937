import { causeSuffix, commandRemedy, type Explanation } from "@slipway/api/explain";
import type { Warehouse } from "@slipway/resources";

export function explainWarehouse(warehouse: Warehouse): Explanation {
  const ready = warehouse.status?.conditions?.find(({ type }) => type === "Ready");
  if (ready?.status === "True") return { state: "Settled", message: `is ready${causeSuffix(ready.message)}` };
  if (ready === undefined || ready.reason === "DiscoveryInProgress")
    return { state: "Moving", message: "is looking for artifacts" };
  const again = commandRemedy(
    warehouse,
    ["slipway", "warehouse", "refresh", warehouse.metadata.name],
    "look again now",
  );
  return { state: "Stuck", message: `makes no Freight${causeSuffix(ready.message)}`, remedies: [again] };
}
