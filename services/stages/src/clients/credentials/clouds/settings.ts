import { type Settings, switchedOn } from "@slipway/service";
import { z } from "zod";

const PROJECT = /^[a-z\d](?:[a-z\d-]*[a-z\d])?$/;

const list = z
  .string()
  .default("")
  .transform((text) => text.split(",").flatMap((entry) => entry.trim() || []));

const projects = list.refine(
  (names) => names.every((name) => PROJECT.test(name)),
  "must be names of Projects, separated by commas",
);

const clientIds = list
  .transform((entries) => entries.map((entry) => entry.split("=").map((part) => part.trim())))
  .refine(
    (pairs) =>
      pairs.every(
        ([name = "", id, ...rest]) =>
          PROJECT.test(name) && z.guid().safeParse(id).success && rest.length === 0,
      ),
    "must be PROJECT=CLIENT-ID pairs, separated by commas",
  )
  .refine(
    (pairs) => new Set(pairs.map(([name]) => name)).size === pairs.length,
    "must name each Project once",
  )
  .transform((pairs) => new Map(pairs.map(([name = "", id = ""]) => [name, id])));

export const identitySettings = {
  awsIdentity: switchedOn.describe(
    "log in to ECR with each Project's IAM role, using EKS Pod Identity or IRSA",
  ),
  awsOwnRoleProjects: projects.describe(
    "the Projects that may fall back to this service's IAM role if their own is denied, separated by commas",
  ),
  gcpIdentity: switchedOn.describe(
    "log in to Google's registries as each Project's service account, from GKE",
  ),
  gcpProject: z
    .string()
    .regex(/^[a-z][a-z\d-]*$/, "must be the ID of a Google Cloud project")
    .optional()
    .describe(
      "the Google Cloud project that contains the Projects' service accounts; by default the cluster's project",
    ),
  gcpOwnAccountProjects: projects.describe(
    "the Projects that may fall back to this service's Google account if their own is denied, separated by commas",
  ),
  azureClientIds: clientIds.describe(
    "log in to ACR with Azure Workload Identity, given as PROJECT=CLIENT-ID pairs, separated by commas",
  ),
};

export type IdentitySettings = Settings<typeof identitySettings>;

/** Throws if the settings would do nothing, or would give every Project the service's own identity. */
export function checkIdentitySettings(settings: IdentitySettings, env: NodeJS.ProcessEnv): void {
  const { awsIdentity, awsOwnRoleProjects, gcpIdentity, gcpProject, gcpOwnAccountProjects } = settings;
  if (!awsIdentity && awsOwnRoleProjects.length > 0)
    throw new Error("--aws-own-role-projects needs --aws-identity");
  if (!gcpIdentity && (gcpProject || gcpOwnAccountProjects.length > 0))
    throw new Error("--gcp-project and --gcp-own-account-projects need --gcp-identity");
  // The other clouds want a token from a file, which no step can read. GKE's metadata server answers any request.
  if (gcpIdentity && env["SLIPWAY_ALLOW_LINK_LOCAL"] === "true")
    throw new Error(
      "--gcp-identity cannot be used with SLIPWAY_ALLOW_LINK_LOCAL, because any Project's http step could then read this service's token",
    );
}
