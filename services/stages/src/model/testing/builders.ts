import { KARGO, timestamp } from "@slipway/resources";

export const NOW = Date.parse("2026-01-01T12:00:00Z");
export const ago = (seconds: number) => timestamp(NOW - seconds * 1000);
export const origin = (name = "app") => ({ kind: "Warehouse", name }) as const;

export function object(
  kind: string,
  name: string,
  { metadata = {}, ...body }: Record<string, object | string> = {},
) {
  const stored = { uid: `uid-${name}`, resourceVersion: "1", generation: 1, creationTimestamp: ago(3600) };
  return {
    apiVersion: "v1",
    kind,
    metadata: { namespace: "shop", name, ...stored, ...(metadata as object) },
    ...body,
  } as never;
}

export function stage({
  name = "prod",
  sources = { direct: true },
  spec = {},
  status = {},
  metadata = {},
}: Record<string, object | string> = {}) {
  return object("Stage", name as string, {
    metadata: { finalizers: [KARGO.finalizer], ...(metadata as object) },
    spec: {
      requestedFreight: [{ origin: origin(), sources }],
      promotionTemplate: { spec: { steps: [{ uses: "compose-output" }] } },
      ...(spec as object),
    },
    status,
  });
}

export function freight(name: string, status: object = {}, body: object = {}) {
  return object("Freight", name, { origin: origin(), status, ...body });
}

export function collection(name: string, ...verificationHistory: object[]) {
  const items = { "Warehouse/app": { name, origin: origin() } };
  return { id: `id-${name}`, items, ...(verificationHistory.length > 0 && { verificationHistory }) };
}

/** One that has started, unless it is Pending or `status` says otherwise. */
export function promotion(
  name: string,
  carried: string,
  phase: string,
  { status = {}, metadata = {} }: Record<string, object> = {},
) {
  const started = phase !== "" &&
    phase !== "Pending" && { startedAt: ago(60), freightCollection: collection(carried) };
  const spec = { stage: "prod", freight: carried };
  return object("Promotion", name, { metadata, spec, status: { phase, ...started, ...status } });
}

export function application(status: object = {}, body: object = {}) {
  return object("Application", "web", {
    metadata: { namespace: "argocd" },
    spec: { source: { repoURL: "https://git.test/shop" } },
    status: {
      health: { status: "Healthy" },
      sync: { status: "Synced", revision: "abc" },
      operationState: { phase: "Succeeded", finishedAt: ago(11) },
      reconciledAt: ago(10),
      ...status,
    },
    ...body,
  });
}

export function healthChecks(...desiredRevisions: string[]) {
  return [
    { uses: "argocd-update", config: { apps: [{ name: "web", namespace: "argocd", desiredRevisions }] } },
  ];
}

/** Applies a JSON merge patch. */
export function patched(target, patch) {
  if (typeof patch !== "object" || Array.isArray(patch)) return patch;
  const changed = Object.entries(patch).map(([key, value]) => [
    key,
    value === null ? undefined : patched(target?.[key], value),
  ]);
  return JSON.parse(JSON.stringify({ ...target, ...Object.fromEntries(changed) }));
}
