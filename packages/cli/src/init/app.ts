// Finds a Deployment, and what selects or scales its pods.
import {
  AUTOSCALER_KINDS,
  type Autoscaler,
  Deployment,
  type KubeObject,
  PodDisruptionBudget,
  Rollout,
  scalesDeployment,
  selects,
  Service,
} from "@slipway/resources";
import { CliError } from "../cli-error.ts";
import { allOf, WORKLOAD_KINDS } from "./kinds.ts";
import type { Found } from "./read.ts";

export interface App {
  readonly deployment: Deployment;
  /** Everything in its namespace. */
  readonly neighbours: readonly KubeObject[];
  /** Those whose requests can be split, the likeliest first. */
  readonly services: readonly Service[];
  /** The others that select its pods. */
  readonly otherServices: readonly { readonly name: string; readonly sharedWith?: string | undefined }[];
  readonly autoscalers: readonly Autoscaler[];
  readonly budgets: readonly PodDisruptionBudget[];
  readonly isBesideArgo: boolean;
}

export function findApp(name: string, found: Found, wantedService: string | undefined): App {
  const deployment = deploymentIn(found, name);
  const { namespace } = deployment.metadata;
  const neighbours = found.objects.filter(
    ({ metadata }) => !namespace || (metadata.namespace ?? namespace) === namespace,
  );
  requireReplaceable(deployment, neighbours);

  const { labels } = deployment.spec.template.metadata ?? {};
  const selecting = allOf(Service, neighbours)
    .filter((service) => selectsPods(service, labels))
    .map((service) => ({
      service,
      name: service.metadata.name,
      sharedWith: otherWorkloadBehind(service, deployment, neighbours),
    }));
  const own = selecting.filter((each) => !each.sharedWith && each.name === (wantedService ?? each.name));
  if (wantedService !== undefined && own.length === 0) {
    const sharedWith = selecting.find((each) => each.name === wantedService)?.sharedWith;
    throw new CliError(
      sharedWith
        ? `the Service "${wantedService}" also selects the pods of ${sharedWith}, which a split would shut out`
        : `no Service "${wantedService}" selects the pods of the Deployment "${name}"`,
    );
  }

  const rank = ({ metadata, spec }: Service): number =>
    2 * Number(spec.clusterIP === "None") + Number(metadata.name !== name);
  return {
    deployment,
    neighbours,
    services: own.map(({ service }) => service).toSorted((a, b) => rank(a) - rank(b)),
    otherServices: selecting.filter((each) => !own.includes(each)),
    autoscalers: autoscalersOf(name, neighbours),
    budgets: allOf(PodDisruptionBudget, neighbours).filter(
      ({ spec }) => spec?.selector && selects(spec.selector, labels),
    ),
    isBesideArgo: found.isBesideArgo,
  };
}

function deploymentIn({ objects, where }: Found, name: string): Deployment {
  const [deployment, second] = allOf(Deployment, objects).filter(({ metadata }) => metadata.name === name);
  if (deployment === undefined) throw new CliError(`there is no Deployment "${name}" ${where}`);
  if (second)
    throw new CliError(`several namespaces have a Deployment "${name}"; choose one with --namespace`);
  return deployment;
}

function requireReplaceable(
  { metadata: { name }, spec }: Deployment,
  neighbours: readonly KubeObject[],
): void {
  if (spec.strategy?.type === "Recreate")
    throw new CliError(
      `the Deployment "${name}" has the strategy Recreate, but a canary runs two versions at once`,
    );
  for (const { metadata, spec: other } of allOf(Rollout, neighbours)) {
    const ref = (other as Rollout["spec"] | undefined)?.workloadRef;
    if (ref?.kind === Deployment.kind && ref.name === name)
      throw new CliError(`the Rollout "${metadata.name}" already runs the Deployment "${name}"`);
    if (metadata.name === name) throw new CliError(`there is already a Rollout "${name}"`);
  }
}

function autoscalersOf(name: string, neighbours: readonly KubeObject[]): Autoscaler[] {
  const all = AUTOSCALER_KINDS.flatMap((kind) => allOf(kind, neighbours));
  const autoscalers = all.filter((each) => scalesDeployment(each, name));
  for (const { kind, metadata, spec } of autoscalers) {
    const keys = (spec?.triggers ?? []).flatMap((trigger) => Object.keys(trigger.metadata ?? {}));
    const fromEnv = keys.find((key) => key.endsWith("FromEnv"));
    if (fromEnv !== undefined)
      throw new CliError(
        `the ${kind} "${metadata.name}" has ${fromEnv}, which KEDA reads from its target's pod template, and a Rollout ` +
          "with workloadRef has none; give that value in the trigger, or in a TriggerAuthentication with a Secret",
      );
  }
  return autoscalers;
}

function selectsPods({ spec }: Service, labels: Readonly<Record<string, string>> | undefined): boolean {
  const { selector: matchLabels = {}, type } = spec;
  return type !== "ExternalName" && Object.keys(matchLabels).length > 0 && selects({ matchLabels }, labels);
}

function otherWorkloadBehind(
  service: Service,
  deployment: Deployment,
  neighbours: readonly KubeObject[],
): string | undefined {
  const other = WORKLOAD_KINDS.flatMap((kind) => allOf(kind, neighbours)).find(
    (each) => each !== deployment && selectsPods(service, each.spec?.template?.metadata?.labels),
  );
  return other && `${other.kind} ${other.metadata.name}`;
}
