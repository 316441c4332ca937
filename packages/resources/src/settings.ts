// Flags about the replaced tools that more than one service takes.
import { z } from "zod";
import { SHIPPER_NAMESPACE } from "./shipper/names.ts";

/** For a service that reads Applications. */
export const argoCdSettings = {
  argocdKubeconfig: z
    .string()
    .min(1, "must not be empty")
    .optional()
    .describe(
      "the kubeconfig of the cluster where Argo CD runs; by default, Argo CD is in Slipway's cluster",
    ),
};

/** For a service that connects to Shipper's Clusters. */
export const clusterSettings = {
  clusterSecretNamespace: z
    .string()
    .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/, "must be the name of a namespace")
    .default(SHIPPER_NAMESPACE)
    .describe("the namespace of the Secrets with credentials for the remote Clusters of TrafficTargets"),
};
