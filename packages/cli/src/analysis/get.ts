import type { GetAnalysisRunResponse } from "@slipway/api/analysis-run-queries";
import { type Draw, showOnce } from "../display.ts";
import { requirePresent } from "../follow.ts";
import { runBranch } from "../rollouts/render/runs.ts";
import { drawTrees } from "../rollouts/render/tree.ts";
import type { Session } from "../session.ts";
import { allPrintable } from "../terminal/text.ts";

export async function show({ runs, namespace, format }: Session, name: string): Promise<void> {
  await showOnce(await runs.getAnalysisRun({ namespace, name }), renderRun, format);
}

const renderRun: Draw<GetAnalysisRunResponse> = ({ value }, _size, context) => {
  const { run, stages, stagesError } = allPrintable(value);
  return [
    ...drawTrees([runBranch(requirePresent(run), true, context)], context),
    ...stages.map(
      ({ name, freight }) =>
        `It decides ${freight.map((each) => each.alias || each.name).join(" and ")} in Stage ${name}.`,
    ),
    ...(stagesError ? [`Whether it decides a Stage is not known: ${stagesError}`] : []),
  ];
};
