// What is wrong with the way that an Argo CD Application syncs a Rollout. `lint` and `why` both report it.
import {
  accountOf,
  Application,
  deploys,
  type Finding,
  findRelated,
  ignoredIn,
  Ingress,
  type Kind,
  POD_HASH_LABEL,
  type RelatedObjects,
  Rollout,
  Service,
  servicesNamedBy,
  SYNC_OPTIONS_ANNOTATION,
  warningAt,
} from "@slipway/resources";
import { routersFor } from "@slipway/routers";
import { canaryOf } from "../rollouts/spec.ts";

const RESPECT = "RespectIgnoreDifferences=true";
const SELECTOR_RULE = `{ kind: Service, jsonPointers: [/spec/selector/${POD_HASH_LABEL}] }`;
/** Applications are not in the namespaces that they deploy to. */
const ANY_APPLICATION: Kind<Application> = { ...Application, namespaced: false };

export function argoCdFindings(rollout: Rollout, related: RelatedObjects): Finding[] {
  const services = servicesNamedBy(rollout).flatMap((name) => findRelated(related, Service, name) ?? []);
  return related
    .all(ANY_APPLICATION)
    .filter((application) => application.spec && mayDeploy(application, Rollout, rollout))
    .flatMap((application) => syncProblems(application, rollout, services))
    .map((problem) => warningAt("spec.strategy", problem));
}

/** Each is a sentence that ends with the setting to change. `services` are those that the Rollout names. */
export function syncProblems(
  application: Application,
  rollout: Rollout,
  services: readonly Service[],
): string[] {
  const subject = `Argo CD's Application "${application.metadata.name}"`;
  const weighted = weightedKinds(rollout);
  const frozen = optionsOf(application).includes(RESPECT)
    ? weighted.find((kind) => ignoredIn(application, kind).some((ignored) => /weight|slipway/.test(ignored)))
    : undefined;
  // The remedy for a frozen route takes the option away, and the Services must not depend on it then.
  const isRespected = optionsOf(application).includes(RESPECT) && frozen === undefined;
  const stripped = services.filter((service) => isStripped(service, application, isRespected));

  const problems = [];
  if (stripped.length > 0) {
    const names = stripped.map(({ metadata }) => `"${metadata.name}"`).join(" and ");
    // The sync option would stop changes to the weighted routes, so these Rollouts get another way.
    const protection =
      weighted.length > 0 && !stripped.some((service) => isReplaced(service, application))
        ? `annotate each Service with ${SYNC_OPTIONS_ANNOTATION}: ServerSideApply=false`
        : `${RESPECT} to its syncOptions`;
    const takes = frozen === undefined ? "takes" : `would, without ${RESPECT}, take`;
    problems.push(
      `${subject} ${takes} the pod hash out of Service ${names} at each sync, so requests reach every revision: ` +
        `add ${SELECTOR_RULE} to its ignoreDifferences, and ${protection}`,
    );
  }
  if (frozen !== undefined)
    problems.push(
      `${subject} never applies a change to a ${frozen.kind}'s routes, because it keeps the whole list that an ` +
        `ignored weight is in: replace ${RESPECT} with ApplyOutOfSyncOnly=true in its syncOptions`,
    );
  return problems;
}

/** An Application in a file has no status, and a manifest in git often has no namespace. */
function mayDeploy(application: Application, kind: Kind, { metadata }: Rollout | Service): boolean {
  if (application.status?.resources) return deploys(application, kind, metadata);
  const { namespace } = application.spec.destination ?? {};
  return !namespace || !metadata.namespace || namespace === metadata.namespace;
}

/** A selector is atomic, so a server-side apply sets all of it to what git has. */
function isStripped(service: Service, application: Application, isRespected: boolean): boolean {
  const options = optionsOf(application, service);
  const isAtomic = options.includes("ServerSideApply=true") || isReplaced(service, application);
  const isIgnored = ignoredIn(application, Service, service.metadata).some(
    (ignored) =>
      ignored.includes(POD_HASH_LABEL) || /spec.selector$/.test(ignored) || ignored === accountOf("traffic"),
  );
  const isKept =
    isRespected || (options.includes("ServerSideApply=false") && !isReplaced(service, application));
  return mayDeploy(application, Service, service) && isAtomic && !(isIgnored && isKept);
}

function isReplaced(service: Service, application: Application): boolean {
  return optionsOf(application, service).includes("Replace=true");
}

function optionsOf({ spec }: Application, service?: Service): string[] {
  const own = service?.metadata.annotations?.[SYNC_OPTIONS_ANNOTATION]?.split(",") ?? [];
  return [...(spec.syncPolicy?.syncOptions ?? []), ...own.map((option) => option.trim())];
}

/** The kinds in git that have their weights inside a list. An Ingress has them in annotations. */
function weightedKinds(rollout: Rollout): Kind[] {
  return routersFor(canaryOf(rollout)?.trafficRouting)
    .flatMap(({ kinds }) => kinds)
    .filter(({ kind, writes }) => kind !== Ingress && writes.includes("patch") && !writes.includes("create"))
    .map(({ kind }) => kind);
}
