export { accessManifests, clusterSecretAccess, serviceAccess, shadowAccess } from "./access.ts";
export { admissionManifests } from "./admission.ts";
export { crdManifests, DEFINITIONS, structuralSchema } from "./crds.ts";
export type { Manifest } from "./manifest.ts";
export { natsPermissions } from "./nats-permissions.ts";
