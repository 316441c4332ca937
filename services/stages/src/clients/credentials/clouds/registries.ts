import { splitImageName } from "../../../model/repository-urls.ts";

export interface EcrRegistry {
  readonly cloud: "aws";
  readonly host: string;
  readonly account: string;
  readonly region: string;
}

export type CloudRegistry = EcrRegistry | { readonly cloud: "gcp" | "azure"; readonly host: string };

/** Strict, because other names in amazonaws.com, such as `BUCKET.s3-us-west-2`, belong to AWS's customers. */
const REGION = String.raw`[a-z]{2}(?:-[a-z]+)+-\d+`;
const ECR = [
  new RegExp(String.raw`^(\d{12})\.dkr\.ecr(?:-fips)?\.(${REGION})\.amazonaws\.com(?:\.cn)?$`),
  new RegExp(String.raw`^(\d{12})\.dkr-ecr(?:-fips)?\.(${REGION})\.on\.aws$`),
];
const GOOGLE = /^(?:(?:[a-z]+\.)?gcr\.io|[a-z][a-z\d-]*-docker\.pkg\.dev)$/;
const ACR = /^[a-z\d][a-z\d-]*\.azurecr\.io$/;

export function isAwsRegion(text: string): boolean {
  return new RegExp(`^${REGION}$`).test(text);
}

/** The registry of an image or an OCI chart, if a cloud runs it. A cloud's token is sent to no other host. */
export function cloudRegistryOf(repoURL: string): CloudRegistry | undefined {
  // The host is read as the registry client reads it.
  const host = splitImageName(repoURL.replace(/^oci:\/\//, ""))?.host?.toLowerCase() ?? "";
  const [, account, region] = ECR.map((pattern) => pattern.exec(host)).find(Boolean) ?? [];
  if (account && region) return { cloud: "aws", host, account, region };
  if (GOOGLE.test(host)) return { cloud: "gcp", host };
  return ACR.test(host) ? { cloud: "azure", host } : undefined;
}
