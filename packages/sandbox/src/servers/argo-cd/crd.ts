import { Application, resourceName } from "@slipway/resources";
import type { Manifest } from "@slipway/install";

const column = (name: string, jsonPath: string): object => ({ name, jsonPath, type: "string" });

/** For a cluster without Argo CD's own. It validates nothing and, like the real CRD, has no status subresource. */
export const APPLICATION_CRD: Manifest = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: resourceName(Application) },
  spec: {
    group: Application.group,
    scope: "Namespaced",
    names: { kind: Application.kind, plural: Application.plural },
    versions: [
      {
        name: Application.version,
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
        additionalPrinterColumns: [
          column("Sync", ".status.sync.status"),
          column("Health", ".status.health.status"),
          column("Revision", ".status.sync.revision"),
        ],
      },
    ],
  },
};
