import { mergePatch } from "@slipway/kube";
import { ClusterConfig, KARGO, keyOf, type Kind, Namespace, ProjectConfig, refOf } from "@slipway/resources";
import type { Controller } from "@slipway/runtime";
import { conditionsOf } from "../../model/conditions.ts";
import type { StagesContext } from "../../context.ts";
import { receiverStatuses } from "./receivers.ts";
import { validateClusterConfig, type Config, validateProjectConfig, readiness } from "./plan.ts";
import { membershipError } from "../projects/membership.ts";

/** The receivers' Secrets are not watched. */
const RECHECK_RECEIVERS_MS = 300_000;
const RETRY_RECEIVERS_MS = 10_000;

export function projectConfigController(context: StagesContext): Controller {
  const { cluster } = context;
  return {
    ...configController(ProjectConfig, validateProjectConfig, context),
    watch(wake) {
      cluster.onChange(Namespace, ({ object }) => {
        for (const { metadata } of cluster.peek(ProjectConfig, { namespace: object.metadata.name }))
          wake(keyOf(metadata));
      });
    },
  };
}

export function clusterConfigController(context: StagesContext): Controller {
  return configController(ClusterConfig, validateClusterConfig, context);
}

function configController<T extends Config>(
  kind: Kind<T>,
  validate: (config: T) => string[],
  context: StagesContext,
): Controller {
  const { cluster, scope } = context;
  return {
    kind,
    dependsOn: [kind, Namespace],
    worksWithoutBus: false,
    concurrency: 2,
    watch() {},
    async reconcile(key, { signal }) {
      const config = await cluster.get(kind, refOf(key));
      if (config === undefined || !scope.handlesUnlabelledIn(config.metadata.namespace)) return {};

      const { namespace, generation, annotations } = config.metadata;
      const homeless = namespace && (await membershipError(namespace, cluster));
      const receivers = homeless ? undefined : await receiverStatuses(config, context);
      const errors = [homeless, ...validate(config), receivers?.error].flatMap((each) => each || []);
      const now = Date.now();
      const status = mergePatch(config.status, {
        ...config.status,
        conditions: conditionsOf([readiness(config, errors)], config.status?.conditions, {
          generation,
          now,
        }),
        observedGeneration: generation,
        webhookReceivers: receivers?.statuses.length ? receivers.statuses : undefined,
        lastHandledRefresh: annotations?.[KARGO.refresh] ?? config.status?.lastHandledRefresh,
      });
      if (status) await cluster.patch(kind, config, { status }, { signal, subresource: "status" });
      if (!config.spec?.webhookReceivers?.length) return {};
      return { wakeAt: now + (receivers?.error ? RETRY_RECEIVERS_MS : RECHECK_RECEIVERS_MS) };
    },
  };
}
