import type { PreflightResponse } from "@slipway/api/ibu";
import { ClusterNode } from "@slipway/resources";
import { type Preflight, TerminalError } from "../host/host.ts";
import { isOpenShift, nodeCountProblem } from "../stages/cluster-checks.ts";
import type { Sources } from "./view.ts";

/** Callers who overlap share one run, because it walks the whole of `/var`, and needs only the right to read. */
export function sharedPreflight(sources: Sources): () => Promise<PreflightResponse> {
  let running: Promise<PreflightResponse> | undefined;
  return () => (running ??= preflight(sources).finally(() => (running = undefined)));
}

async function preflight({ client, node, whyInactive }: Sources): Promise<PreflightResponse> {
  const problems = [whyInactive(), nodeCountProblem(await client.list(ClusterNode))].filter(
    (each) => each !== undefined,
  );
  try {
    return responseOf(problems, await node?.host.preflight({ isOpenShift: await isOpenShift(client) }));
  } catch (error) {
    if (error instanceof TerminalError) return responseOf([...problems, error.message], undefined);
    throw error;
  }
}

function responseOf(ofCluster: readonly string[], host: Preflight | undefined): PreflightResponse {
  const problems = [...ofCluster, ...(host?.problems ?? [])];
  return {
    upgradable: problems.length === 0,
    problems,
    host: host && {
      bootloader: host.bootloader,
      selinux: host.selinux,
      kubernetesUnits: [...host.kubernetesUnits],
      etcChanges: [...host.etcChanges],
      varEntries: [...host.varEntries],
      excluded: [...host.excluded],
      neededBytes: Math.ceil(host.neededBytes),
      freeBytes: Math.floor(host.freeBytes),
    },
  };
}
