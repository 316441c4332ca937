import { expect, test } from "@jest/globals";
import { cloudRegistryOf } from "./registries.ts";

test.each([
  ["123456789012.dkr.ecr.eu-west-1.amazonaws.com/web", "aws"],
  ["oci://123456789012.dkr.ecr-fips.us-gov-west-1.amazonaws.com/charts/web", "aws"],
  ["123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn/web", "aws"],
  ["123456789012.dkr-ecr.eu-west-1.on.aws/web", "aws"],
  ["gcr.io/acme/web", "gcp"],
  ["eu.gcr.io/acme/web", "gcp"],
  ["us-central1-docker.pkg.dev/acme/images/web", "gcp"],
  ["Acme-e7ggejfuhzhgedc8.azurecr.io/web", "azure"],
  // An S3 bucket's name may have dots.
  ["123456789012.dkr.ecr.s3-us-west-2.amazonaws.com/web", undefined],
  ["123456789012.dkr.ecr.s3-website-us-east-1.amazonaws.com/web", undefined],
  ["123456789012.dkr.ecr.mine.s3.amazonaws.com/web", undefined],
  ["123456789012.dkr.ecr.eu-west-1.amazonaws.com.mine.test/web", undefined],
  ["public.ecr.aws/acme/web", undefined],
  ["mine.test/a.gcr.io/web", undefined],
  ["mine.test/us-docker.pkg.dev/web", undefined],
  ["notgcr.io/web", undefined],
  ["gcr.io:8443/acme/web", undefined],
  ["gcr.io@mine.test/web", undefined],
  ["oci://mine.test#.gcr.io/web", undefined],
  ["oci://mine.test?.azurecr.io/web", undefined],
  ["acme.azurecr.io.mine.test/web", undefined],
  ["http://acme.azurecr.io/web", undefined],
  // This is a repository on Docker Hub.
  ["gcr.io", undefined],
])("%s is in the cloud %s", (repoURL, cloud) => {
  expect(cloudRegistryOf(repoURL)?.cloud).toBe(cloud);
});
