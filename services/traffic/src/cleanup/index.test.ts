import { expect, test } from "@jest/globals";
import { MANAGED_BY_ANNOTATION, Service } from "@slipway/resources";
import { drive } from "@slipway/runtime";
import { cleanupReconcilers } from "./index.ts";

const service = {
  metadata: { namespace: "shop", name: "stable", annotations: { [MANAGED_BY_ANNOTATION]: "web" } },
};
const naming = (stableService, isOurs = true, metadata = {}) => ({
  isOurs,
  metadata,
  spec: { strategy: { canary: { stableService } } },
});

const deleting = naming("stable", true, { deletionTimestamp: "2026-01-01T00:00:00Z" });

test.each([
  ["released while its Rollout is deleted in the foreground", deleting, deleting, true],
  ["released when its Rollout is deleted", undefined, undefined, true],
  ["released when its Rollout names another", naming("other"), naming("other"), true],
  ["kept while its Rollout names it", naming("stable"), naming("stable"), false],
  ["kept when only the cache lacks its Rollout", undefined, naming("stable"), false],
  ["kept when another controller handles its Rollout", naming("other", false), naming("other", false), false],
])("a Service is %s", async (_name, cached, live, isReleased) => {
  const patched = [];
  const cluster = {
    isFresh: () => true,
    get: async (kind) => (kind === Service ? service : cached),
    refresh: async () => live,
    patch: async (_kind, object) => patched.push(object),
  };
  const reconciler = cleanupReconcilers({ cluster, scope: { handles: ({ isOurs }) => isOurs } }).find(
    ({ kind }) => kind === Service,
  );
  await drive(reconciler, { key: "shop/stable", log: { info() {} }, justGained: false }, { cluster });
  expect(patched).toEqual(isReleased ? [service] : []);
});
