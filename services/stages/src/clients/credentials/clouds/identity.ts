// Workload identity. A cloud's library is slow to load, so that happens on first use.
import type { Credential } from "../credential.ts";
import { type Grant, Grants } from "./grants.ts";
import type { CloudRegistry } from "./registries.ts";
import type { IdentitySettings } from "./settings.ts";

type Exchange = (signal: AbortSignal) => Promise<Grant>;

const grants = new Grants();

/** The login of the Project's own identity in the registry's cloud. Nothing that a Project writes chooses the identity. */
export async function identityCredential(
  registry: CloudRegistry,
  project: string,
  settings: IdentitySettings,
  signal: AbortSignal,
): Promise<Credential> {
  const exchange = exchangeFor(registry, project, settings);
  if (typeof exchange === "string") return { kind: "none", reason: exchange };
  const credential = await grants.get([project, registry.host], exchange, signal);
  return credential.kind === "none" ? credential : { ...credential, needsVerifiedTls: true };
}

/** Or why the operator gives this Project no identity there. */
function exchangeFor(
  registry: CloudRegistry,
  project: string,
  settings: IdentitySettings,
): Exchange | string {
  // Kargo's name for a Project's role, external ID and service account.
  const name = `kargo-project-${project}`;
  switch (registry.cloud) {
    case "aws": {
      if (!settings.awsIdentity) return "the stages service does not have --aws-identity";
      const mayUseOwn = settings.awsOwnRoleProjects.includes(project);
      return async (signal) => (await import("./aws.ts")).grantForRole({ name, registry, mayUseOwn }, signal);
    }
    case "gcp": {
      if (!settings.gcpIdentity) return "the stages service does not have --gcp-identity";
      const mayUseOwn = settings.gcpOwnAccountProjects.includes(project);
      const account = { name, gcpProject: settings.gcpProject, mayUseOwn };
      return async (signal) => (await import("./google.ts")).grantForAccount(account, signal);
    }
    case "azure": {
      const clientId = settings.azureClientIds.get(project);
      if (clientId === undefined) return `the stages service's --azure-client-ids does not list ${project}`;
      return async (signal) => (await import("./azure.ts")).grantForClient(clientId, registry.host, signal);
    }
  }
}
