import type { RunServiceService } from "@slipway/api/analysis-runs";
import { invalidArgument } from "@slipway/api/errors";
import { unlessNotFound } from "@slipway/kube";
import { AnalysisRun } from "@slipway/resources";
import type { Handlers } from "@slipway/service";
import { checkedRef } from "../../rollouts/api/requests.ts";
import type { AnalysisContext } from "../../service/context.ts";
import { runStarter } from "./start.ts";

export function runApi(context: AnalysisContext, instanceId: string): Handlers<RunServiceService> {
  const { client } = context;
  const start = runStarter(context, instanceId);

  return {
    async startRun(request, { caller }) {
      checkedRef(request);
      if (request.key === "") throw invalidArgument("key is required");
      return { name: await start(request, caller.service ?? caller.user.username) };
    },

    async terminateRun(request) {
      await client
        .patch(AnalysisRun, checkedRef(request), { spec: { terminate: true } })
        .catch(unlessNotFound);
      return {};
    },

    async deleteRun(request) {
      await client.delete(AnalysisRun, checkedRef(request), { propagationPolicy: "Background" });
      return {};
    },
  };
}
