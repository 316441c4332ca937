// What a request must say, and what it names.
import { invalidArgument } from "@slipway/api/errors";
import { required } from "@slipway/api/requests";
import type { StageServiceService } from "@slipway/api/stages";
import type { ClusterView } from "@slipway/cluster";
import { Freight, KARGO, type Kind, type KubeObject } from "@slipway/resources";
import type { Handlers } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";
import { isLabelValue } from "../reconcilers/freight/alias.ts";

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

/** Reads live, and lists all of the Project's Freight only if neither a name nor an alias finds it. */
export async function freightThatCouldBe(ref: ProjectRef, cluster: ClusterView): Promise<Freight[]> {
  const { namespace, name } = ref;
  const named = await cluster.refresh(Freight, ref);
  if (named) return [named];
  const selector = { matchLabels: { [KARGO.alias]: name } };
  const labelled = isLabelValue(name) ? await cluster.live.list(Freight, { namespace, selector }) : [];
  return labelled.some(({ alias }) => alias === name) ? labelled : cluster.live.list(Freight, { namespace });
}

/** By its name, else its alias, else the start of just one name. */
export function freightCalled(ref: ProjectRef, all: readonly Freight[]): Freight {
  const [found, another] =
    [
      all.filter(({ metadata }) => metadata.name === ref.name),
      all.filter(({ alias }) => alias === ref.name),
      all.filter(({ metadata }) => metadata.name.startsWith(ref.name)),
    ].find((matches) => matches.length > 0) ?? [];
  if (found === undefined) throw notFound("Freight", ref);
  if (another)
    throw invalidArgument(
      `"${ref.name}" could be the Freight ${found.metadata.name} or ${another.metadata.name}`,
    );
  return found;
}

function notFound(kind: string, { namespace, name }: ProjectRef): ServerError {
  return new ServerError(Status.NOT_FOUND, `there is no ${kind} "${name}" in Project "${namespace}"`);
}
