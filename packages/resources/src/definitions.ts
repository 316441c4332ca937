import type { z } from "zod";
import { argoDefinitions } from "./argo/definitions.ts";
import { commenterDefinitions } from "./commenter/definitions.ts";
import { kargoDefinitions } from "./kargo/definitions.ts";
import { lcaDefinitions } from "./lca/definitions.ts";
import type { Definition } from "./schema.ts";
import { shipperDefinitions } from "./shipper/definitions.ts";

/** Every custom kind. `routers` has the schemas of the routers' settings. */
export function definitionsWith(routers: z.ZodRawShape): Definition[] {
  return [
    ...argoDefinitions(routers),
    ...shipperDefinitions,
    ...kargoDefinitions,
    ...lcaDefinitions,
    ...commenterDefinitions,
  ];
}
