import { alb } from "./alb/index.ts";
import { gatewayApi } from "./gateway-api/index.ts";
import { istio } from "./istio/index.ts";
import { nginx } from "./nginx.ts";
import { podLabels } from "./pod-labels/index.ts";
import type { Router } from "./router.ts";
import { smi } from "./smi.ts";
import { traefik } from "./traefik/index.ts";

/** Validation, lint, routing, clean-up, the watched kinds, RBAC and the Rollout's CRD are all derived from this list. */
export const ROUTERS: readonly Router[] = [gatewayApi, istio, alb, nginx, traefik, smi, podLabels];
