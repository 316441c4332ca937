import type { ElasticLoadBalancingV2ClientConfig } from "@aws-sdk/client-elastic-load-balancing-v2";
import { FairQueue } from "@slipway/async";
import type { Aws, LoadBalancerQuery } from "@slipway/routers";
import { switchedOn } from "@slipway/service";
import { z } from "zod";
import { type ReadingPorts, Readings } from "./readings.ts";

export const albSettings = {
  awsVerifyTargetGroup: switchedOn.describe(
    "check with the AWS API that an ALB has applied a Rollout's weights and targets, and fill in status.alb; needs AWS_REGION",
  ),
  albSettleSeconds: z
    .string()
    .regex(/^\d{1,4}$/, "must be a whole number of seconds")
    .default("15")
    .transform(Number)
    .describe(
      "how many seconds to wait for an ALB to register targets, and again to apply new weights, when this is not checked with the AWS API",
    ),
};

/** AWS throttles each account as a whole, so few calls run at once, and namespaces take turns. */
const CALLS = { concurrency: 8, perTenant: 2 };

export function connectAws(
  ports: Omit<ReadingPorts, "queue">,
  env: NodeJS.ProcessEnv,
  config: ElasticLoadBalancingV2ClientConfig = {},
): Aws {
  const region = env["AWS_REGION"] || env["AWS_DEFAULT_REGION"];
  if (!region) throw new Error("--aws-verify-target-group needs AWS_REGION");
  // Without credentials of its own, the SDK would take the node's from the instance metadata service.
  env["AWS_EC2_METADATA_DISABLED"] ||= "true";

  // The SDK is slow to load, and most installations never need it.
  const elb = import("./elb.ts").then(({ Elb }) => new Elb({ region, ...config }));
  const shared = { ...ports, queue: new FairQueue(CALLS) };
  const balancers = new Readings(
    async (query: LoadBalancerQuery, signal) => (await elb).loadBalancer(query, signal),
    shared,
  );
  const targets = new Readings(async (arns: readonly string[], signal) => {
    const groups = [];
    for (const arn of arns) groups.push(await (await elb).targets(arn, signal));
    return groups;
  }, shared);
  return { loadBalancer: (...call) => balancers.read(...call), targets: (...call) => targets.read(...call) };
}
