// What a request must say, and what it names.
import { required } from "@slipway/api/requests";
import type { StageServiceService } from "@slipway/api/stages";
import type { ClusterView } from "@slipway/cluster";
import type { Kind, KubeObject } from "@slipway/resources";
import type { Handlers } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";
import { membershipError } from "../reconcilers/projects/membership.ts";

export type Methods<Name extends keyof StageServiceService> = Pick<Handlers<StageServiceService>, Name>;

export interface ProjectRef {
  readonly namespace: string;
  readonly name: string;
}

export function refTo(project: string, field: string, name: string): ProjectRef {
  return { namespace: required("project", project), name: required(field, name) };
}

/** Reads live, so that a caller who has just changed the object never sees it as it was. */
export async function latest<T extends KubeObject>(
  cluster: Pick<ClusterView, "refresh">,
  kind: Kind<T>,
  ref: ProjectRef,
): Promise<T> {
  const object = await cluster.refresh(kind, ref);
  if (object === undefined) throw notFound(kind.kind, ref);
  return object;
}

/** Throws NOT_FOUND for a namespace that is no Project's, which would otherwise look like an empty one. */
export async function requireProject(namespace: string, cluster: ClusterView["viewer"]): Promise<void> {
  if ((await membershipError(namespace, cluster)) && (await membershipError(namespace, cluster.live)))
    throw new ServerError(Status.NOT_FOUND, `there is no Project "${namespace}"`);
}

export function notFound(kind: string, { namespace, name }: ProjectRef): ServerError {
  return new ServerError(Status.NOT_FOUND, `there is no ${kind} "${name}" in Project "${namespace}"`);
}
