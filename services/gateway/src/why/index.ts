import { explainedObject } from "@slipway/api/requests";
import { ExplainServiceService, type WhyServiceService } from "@slipway/api/why";
import { ROUTE, type ServiceName } from "@slipway/resources";
import type { Handlers, Peer } from "@slipway/service";
import { ClientError, Status } from "nice-grpc";
import { onBehalfOf } from "../front-door.ts";
import { type Ask, trace } from "./trace.ts";

const OWNERS = new Map<string, ServiceName>([
  ["Warehouse", "stages"],
  ["Stage", "stages"],
  ["Promotion", "stages"],
  ["Application", "stages"],
  ["Rollout", "analysis"],
  ["Experiment", "analysis"],
  ["AnalysisRun", "analysis"],
  [ROUTE, "traffic"],
  ["TrafficTarget", "traffic"],
  ["ImageBasedUpgrade", "ibu"],
]);

const DENIALS = [Status.NOT_FOUND, Status.PERMISSION_DENIED, Status.INVALID_ARGUMENT];

/** Each explanation is requested as the caller, so the chain shows nothing that the caller may not get. */
export function whyApi(dial: (service: ServiceName) => Peer): Handlers<WhyServiceService> {
  const clients = new Map(
    [...new Set(OWNERS.values())].map((name) => [name, dial(name).client(ExplainServiceService)]),
  );

  return {
    why(request, call) {
      const { subject: asked } = explainedObject(request.subject);
      const ask: Ask = async (subject) => {
        const owner = OWNERS.get(subject.kind);
        const client = owner && clients.get(owner);
        if (client === undefined) return "this gateway does not know the kind";
        try {
          return await client.explain({ subject }, onBehalfOf(call));
        } catch (error) {
          if (!(error instanceof ClientError)) throw error;
          if (subject === asked && DENIALS.includes(error.code)) throw error;
          if (error.code === Status.NOT_FOUND) return undefined;
          const isAnswer = [...DENIALS, Status.FAILED_PRECONDITION].includes(error.code);
          const { details } = error;
          return isAnswer ? details : `the ${owner} service is unavailable (${details})`;
        }
      };
      return trace(asked, ask);
    },
  };
}
