import type { Controller } from "@slipway/runtime";
import type { StagesContext } from "../../context.ts";
import { cleanUpController } from "../clean-up/index.ts";
import { clusterConfigController, projectConfigController } from "../project-configs/index.ts";
import { projectController } from "./controller.ts";
import { replicationController } from "../replication/controller.ts";

export function projectControllers(context: StagesContext): Controller[] {
  return [
    projectController,
    projectConfigController,
    clusterConfigController,
    cleanUpController,
    replicationController,
  ].map((build) => build(context));
}
