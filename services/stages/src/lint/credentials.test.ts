import { expect, test } from "@jest/globals";
import { Namespace } from "@slipway/resources";
import { credentialSecret } from "../clients/credentials/testing/finder.ts";
import { checkCredentials } from "./credentials.ts";

const ECR = "123456789012.dkr.ecr.eu-west-1.amazonaws.com/web";

test.each([
  [ECR, "other/login", "stages.workloadIdentity.aws"],
  ["us-docker.pkg.dev/acme/images/web", "shop/login", "stages.workloadIdentity.gcp"],
  ["oci://acme.azurecr.io/web", "shop/login", "stages.workloadIdentity.azure"],
  [ECR, "global/login", "copy it to shop or shared"],
  [ECR, "shop/login", undefined],
  ["ghcr.io/acme/web", "shop/login", undefined],
])("%s, with ECR's Secret in %s: %s", async (repoURL, id, advice) => {
  const warehouse = {
    apiVersion: "kargo.akuity.io/v1alpha1",
    metadata: { namespace: "shop" },
    spec: { subscriptions: [{ image: { repoURL } }] },
  };
  async function list(kind, { labelSelector }) {
    if (kind === Namespace) return ["shop", "other"].map((name) => ({ metadata: { name } }));
    return labelSelector.endsWith("=image") ? [credentialSecret(id, "image", { repoURL: ECR })] : [];
  }
  const findings = await checkCredentials(warehouse, { list, sharedNamespace: "shared" });
  expect(findings.map(({ message }) => message)).toEqual(
    [advice ?? []].flat().map((text) => expect.stringContaining(text)),
  );
});
