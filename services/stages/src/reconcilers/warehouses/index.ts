import type { Controller } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { WarehouseController } from "./controller.ts";

export function warehouseControllers(context: StagesContext): Controller[] {
  return [new WarehouseController(context)];
}
