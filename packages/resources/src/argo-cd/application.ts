// Argo CD owns this kind and its CRD. These are the fields that Slipway reads or writes.
import { Rollout } from "../argo/kinds.ts";
import type { Kind } from "../kind.ts";
import type { KubeObject } from "../object.ts";
import { Deployment, PodTemplate, ReplicaSet } from "../workloads.ts";

export interface ApplicationSource {
  readonly repoURL: string;
  readonly path?: string;
  readonly chart?: string;
  readonly targetRevision?: string;
  /** The name by which other sources read its files, as `$NAME/path`. */
  readonly ref?: string;
  readonly kustomize?: { readonly images?: readonly string[] };
  readonly helm?: {
    readonly parameters?: readonly { readonly name?: string; readonly value?: string }[];
    readonly valueFiles?: readonly string[];
    readonly fileParameters?: readonly { readonly path?: string }[];
  };
}

export interface Sources {
  readonly source?: ApplicationSource;
  readonly sources?: readonly ApplicationSource[];
}

/** An Application with one source has the first field, and one with several the second. */
export interface Revisions {
  readonly revision?: string;
  readonly revisions?: readonly string[];
}

export interface ApplicationOperation {
  readonly initiatedBy?: { readonly username?: string; readonly automated?: boolean };
  readonly info?: readonly { readonly name: string; readonly value: string }[];
  readonly sync?: Revisions & {
    readonly syncOptions?: readonly string[];
    readonly prune?: boolean;
    readonly dryRun?: boolean;
    /** Limits the sync to these, and then no hook runs. */
    readonly resources?: readonly ApplicationResource[];
  };
  readonly retry?: object;
}

export interface ApplicationResource {
  readonly group?: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly status?: string;
  readonly message?: string;
  readonly hook?: boolean;
  /** Only in a sync's result: such as `PreSync`, for a hook. */
  readonly hookType?: string;
  /** Only in a sync's result: what became of a hook, or of any other resource, after it was applied. */
  readonly hookPhase?: string;
  /** It is in the cluster, and no longer in the source. */
  readonly requiresPruning?: boolean;
  /** Argo CD 3 does not store it, unless it is set to. */
  readonly health?: { readonly status?: string; readonly message?: string };
}

export interface OperationState {
  readonly operation: ApplicationOperation;
  readonly phase: string;
  readonly message?: string;
  readonly startedAt: string;
  readonly finishedAt?: string;
  readonly syncResult?: Revisions & Sources & { readonly resources?: readonly ApplicationResource[] };
}

interface IgnoreRule {
  readonly group?: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly jsonPointers?: readonly string[];
  readonly jqPathExpressions?: readonly string[];
  readonly managedFieldsManagers?: readonly string[];
}

export interface Application extends KubeObject {
  readonly spec: Sources & {
    readonly destination?: { readonly server?: string; readonly name?: string; readonly namespace?: string };
    readonly syncPolicy?: {
      readonly automated?: {
        readonly enabled?: boolean;
        readonly selfHeal?: boolean;
        readonly prune?: boolean;
        readonly allowEmpty?: boolean;
      };
      readonly syncOptions?: readonly string[];
      readonly retry?: object;
    };
    readonly ignoreDifferences?: readonly IgnoreRule[];
  };
  readonly operation?: ApplicationOperation;
  readonly status?: {
    readonly health?: { readonly status?: string; readonly message?: string };
    readonly sync?: Revisions & { readonly status?: string; readonly comparedTo?: Sources };
    readonly reconciledAt?: string;
    /** Argo CD's own namespace. */
    readonly controllerNamespace?: string;
    readonly operationState?: OperationState;
    /** The whole syncs that succeeded, oldest first. A cached copy has only the last. */
    readonly history?: readonly Revisions[];
    readonly conditions?: readonly { readonly type: string; readonly message: string }[];
    readonly resources?: readonly ApplicationResource[];
    readonly summary?: { readonly externalURLs?: readonly string[] };
  };
}

export const Application: Kind<Application> = {
  group: "argoproj.io",
  version: "v1alpha1",
  kind: "Application",
  plural: "applications",
  namespaced: true,
  slim: slimApplication,
};

/** The kinds through which a sync can start a Rollout's update: the Rollout, and what its `workloadRef` can name. */
export const ROLLOUT_SOURCES: readonly Kind[] = [Rollout, Deployment, ReplicaSet, PodTemplate];

export function sourcesOf({ spec }: { readonly spec: Sources }): readonly ApplicationSource[] {
  return spec.sources?.length ? spec.sources : spec.source ? [spec.source] : [];
}

export function revisionsIn({ revision, revisions }: Revisions = {}): readonly string[] {
  return revisions?.length ? revisions : revision ? [revision] : [];
}

/** Of a resource in a sync's result. One that was applied and then failed, as a hook can, is still `Synced`. */
export function hasFailedInSync({ status, hookPhase }: ApplicationResource): boolean {
  return status === "SyncFailed" || hookPhase === "Failed" || hookPhase === "Error";
}

/** Inline Helm values often hold secrets, and most resources are healthy. Whoever changes a source reads it live. */
function slimApplication({ apiVersion, kind, metadata, spec, operation, status }: Application): Application {
  const located = ({ repoURL, path, chart, targetRevision }: ApplicationSource): object => ({
    repoURL,
    path,
    chart,
    targetRevision,
  });
  const sources = ({ source, sources }: Sources): object => ({
    source: source && located(source),
    sources: sources?.map(located),
  });
  const revisions = ({ revision, revisions }: Revisions = {}): object => ({ revision, revisions });
  const requested = ({ initiatedBy, info, sync }: ApplicationOperation = {}): object => ({
    initiatedBy,
    info,
    sync: { ...revisions(sync), dryRun: sync?.dryRun },
  });
  const {
    health,
    sync,
    reconciledAt,
    controllerNamespace,
    operationState: state,
    history,
    conditions,
    resources,
    summary,
  } = status ?? {};
  const slim = {
    apiVersion,
    kind,
    metadata,
    spec: { ...sources(spec), destination: spec.destination },
    operation: operation && requested(operation),
    status: status && {
      health,
      sync: sync && {
        status: sync.status,
        ...revisions(sync),
        comparedTo: sync.comparedTo && sources(sync.comparedTo),
      },
      reconciledAt,
      controllerNamespace,
      operationState: state && {
        ...state,
        operation: requested(state.operation),
        syncResult: state.syncResult && {
          ...revisions(state.syncResult),
          resources: state.syncResult.resources?.filter(
            (each) => each.status !== "Synced" || hasFailedInSync(each),
          ),
        },
      },
      history: history?.slice(-1).map(revisions),
      conditions,
      resources: resources?.filter(isOfInterest),
      summary: summary && { externalURLs: summary.externalURLs },
    },
  };
  // The round trip drops the undefined fields, so that a live copy equals one from the bus.
  return JSON.parse(JSON.stringify(slim)) as Application;
}

function isOfInterest({ kind, status, health }: ApplicationResource): boolean {
  return (
    (health?.status ?? "Healthy") !== "Healthy" ||
    status === "OutOfSync" ||
    ROLLOUT_SOURCES.some((each) => each.kind === kind)
  );
}
