import type { Readable } from "node:stream";
import { backoff, childSignal, sleep } from "@slipway/async";
import { formatSelector, type Kind, type KubeObject } from "@slipway/resources";
import type { KubeClient, ListOptions, Page } from "./client.ts";
import { ApiError, unlessNotFound } from "./errors.ts";
import { collectionPath } from "./paths.ts";

/**
 * A listing is `listing`, any number of `listed`, then `complete`. Whatever was known before and was
 * not listed has been deleted. Changes follow between `watching` and `interrupted`.
 */
export type WatchStep<T> =
  | { readonly type: "listing" }
  | { readonly type: "listed"; readonly objects: readonly T[] }
  | { readonly type: "complete"; readonly installed: boolean }
  | { readonly type: "watching" }
  | { readonly type: "changed" | "deleted"; readonly object: T }
  | { readonly type: "interrupted"; readonly error: unknown };

export interface ListWatchOptions {
  readonly signal: AbortSignal;
  /** By default, all of them. */
  readonly namespace?: string | undefined;
  readonly pageSize?: number;
  /** How long each watch request lasts, at most. */
  readonly watchSeconds?: () => number;
  /** Called when a watch request has run its time. No change arrives until the next `watching`. */
  readonly onWatchEnded?: () => void;
}

type WatchLine<T> =
  | { readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; readonly object: T }
  | { readonly type: "ERROR"; readonly object: { readonly code: number } };

const RETRY = { firstMs: 100, maxMs: 5000 };
const ABSENT_KIND_POLL_MS = 2000;
const OVERDUE_GRACE_MS = 3000;
const SHORTEST_WATCH_MS = 500;

/** Follows one kind until the signal aborts, through every failure. An object that leaves a subset is `deleted`. */
export async function* listWatch<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  options: ListWatchOptions,
): AsyncGenerator<WatchStep<T>> {
  const { signal } = options;
  let version: string | undefined;
  let failures = 0;

  while (!signal.aborted) {
    try {
      version ??= yield* listOnceInstalled(client, kind, options);
      const startedAt = performance.now();
      for await (const line of watch(client, kind, version, options)) {
        if (line === "open") {
          yield { type: "watching" };
          continue;
        }
        if (line.type === "ERROR") throw new ApiError(line.object.code, line.object);
        version = line.object.metadata.resourceVersion;
        failures = 0;
        if (line.type !== "BOOKMARK")
          yield { type: line.type === "DELETED" ? "deleted" : "changed", object: line.object };
      }
      options.onWatchEnded?.();
      if (performance.now() - startedAt < SHORTEST_WATCH_MS)
        throw new Error("the watch ended as soon as it began");
      failures = 0;
      // After an etcd restore, a watch from a version that does not exist yet would stay open and silent.
      if (Number(await currentVersion(client, kind, signal)) < Number(version)) version = undefined;
    } catch (error) {
      if (signal.aborted) return;
      yield { type: "interrupted", error };
      await sleep(backoff(RETRY, ++failures), signal);
      if (!(await canResume(client, kind, version, error, signal))) version = undefined;
    }
  }
}

/** Asks etcd, not the watch cache, so an answer also shows that the whole path is alive. */
export async function currentVersion(
  client: KubeClient,
  kind: Kind,
  signal: AbortSignal,
  timeoutMs = 10_000,
): Promise<string> {
  const { metadata } = await client.callKind<Pick<KubeObject, "metadata">>(kind, (served) => ({
    method: "GET",
    path: collectionPath(served),
    query: { limit: 1 },
    signal,
    timeoutMs,
  }));
  return metadata.resourceVersion;
}

async function canResume(
  client: KubeClient,
  kind: Kind,
  version: string | undefined,
  error: unknown,
  signal: AbortSignal,
): Promise<boolean> {
  // 410: the version has expired. 404: the CRD is gone. 504: the version lies in the future.
  if (version === undefined || (error instanceof ApiError && [404, 410, 504].includes(error.status)))
    return false;
  // A server that cannot be reached may be restarting, on restored data.
  return currentVersion(client, kind, signal).then(
    (current) => Number(current) >= Number(version),
    () => false,
  );
}

/** Returns the version to watch from. A kind without its CRD is reported as empty, then waited for. */
async function* listOnceInstalled<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  { signal, namespace, pageSize = 500 }: ListWatchOptions,
): AsyncGenerator<WatchStep<T>, string> {
  const versionIfInstalled = (): Promise<string | undefined> =>
    currentVersion(client, kind, signal).catch(unlessNotFound);

  let version = await versionIfInstalled();
  if (version === undefined) {
    yield { type: "listing" };
    yield { type: "complete", installed: false };
    yield { type: "watching" };
    while (version === undefined) {
      await sleep(ABSENT_KIND_POLL_MS, signal);
      if (!(await client.lacksGroupOf(kind, signal))) version = await versionIfInstalled();
    }
  }

  yield { type: "listing" };
  const listing = { signal, namespace, labelSelector: labelSelectorOf(kind), pageSize };
  for await (const page of pagesOf(client, kind, listing, version)) {
    version = page.resourceVersion;
    yield { type: "listed", objects: page.items };
  }
  yield { type: "complete", installed: true };
  return version;
}

/**
 * A page counts only the objects that match, so one request to etcd for a small subset could read the whole kind. The
 * watch cache answers instead, unless it cannot reach the version.
 */
async function* pagesOf<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  listing: ListOptions,
  version: string,
): AsyncGenerator<Page<T>> {
  try {
    if (kind.subset) return yield* client.pages(kind, { ...listing, notOlderThan: version });
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 504)) throw error;
  }
  yield* client.pages(kind, listing);
}

async function* watch<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  resourceVersion: string,
  options: ListWatchOptions,
): AsyncGenerator<WatchLine<T> | "open"> {
  const timeoutSeconds = options.watchSeconds?.() ?? 300 + Math.floor(Math.random() * 300);
  const { signal, abort } = childSignal(options.signal, timeoutSeconds * 1000 + OVERDUE_GRACE_MS);
  try {
    const labelSelector = labelSelectorOf(kind);
    const query = { watch: true, allowWatchBookmarks: true, labelSelector, resourceVersion, timeoutSeconds };
    const path = collectionPath(client.served(kind), options.namespace);
    const body = await client.stream({ kind, path, query }, signal);
    yield "open";
    for await (const line of lines(body)) yield JSON.parse(line) as WatchLine<T>;
  } finally {
    abort();
  }
}

function labelSelectorOf({ subset }: Kind): string | undefined {
  return subset && formatSelector(subset.selector);
}

/** Unlike `readline`, this reads no faster than its consumer, and passes on the stream's errors. */
async function* lines(body: Readable): AsyncGenerator<string> {
  let partial = "";
  for await (const chunk of body.setEncoding("utf8") as AsyncIterable<string>) {
    const parts = chunk.split("\n");
    parts[0] = partial + (parts[0] ?? "");
    partial = parts.pop() ?? "";
    yield* parts.filter((line) => line !== "");
  }
}
