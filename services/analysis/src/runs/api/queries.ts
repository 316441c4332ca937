import type { GetAnalysisRunResponse, RunQueryServiceService } from "@slipway/api/analysis-run-queries";
import { StageServiceService } from "@slipway/api/stages";
import { AnalysisRun } from "@slipway/resources";
import type { Handlers, Peer } from "@slipway/service";
import { ClientError, ServerError, Status } from "nice-grpc";
import { checkedRef } from "../../rollouts/api/requests.ts";
import { runViews } from "../../rollouts/api/view/runs.ts";
import type { Admission } from "../backtest/admission.ts";
import { backtest } from "../backtest/index.ts";
import type { MeasurerPorts } from "../measurer.ts";

type Stages = Omit<GetAnalysisRunResponse, "run">;

export function runQueryService(
  ports: MeasurerPorts,
  admission: Admission,
  stagesService: Peer | undefined,
): Handlers<RunQueryServiceService> {
  const { cluster } = ports;
  const lookups = stagesService?.client(StageServiceService);

  async function stagesOf(namespace: string, name: string, signal: AbortSignal): Promise<Stages> {
    try {
      // The caller is authorized for this namespace only.
      const found = await lookups?.findStagesByAnalysisRun(
        { project: namespace, namespace, name },
        { signal },
      );
      return { stages: found?.stages ?? [], stagesError: "" };
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      return { stages: [], stagesError: `the stages service did not answer: ${error.details}` };
    }
  }

  return {
    backtest: (request, call) => backtest(request, ports, admission, call),

    async getAnalysisRun(request, { signal }) {
      const { namespace, name } = checkedRef(request);
      const run = await cluster.viewer.refresh(AnalysisRun, { namespace, name });
      if (run === undefined)
        throw new ServerError(
          Status.NOT_FOUND,
          `there is no AnalysisRun "${name}" in namespace "${namespace}"`,
        );
      return { run: runViews([run])[0], ...(await stagesOf(namespace, name, signal)) };
    },
  };
}
