// What the ALB router needs to know from AWS.

export interface Target {
  /** An IP address, or an instance. */
  readonly id: string;
  readonly state: string;
}

export interface TargetGroup {
  readonly name: string;
  readonly arn: string;
  readonly type: string;
  readonly targets: readonly Target[];
}

/** A listener's rule that forwards requests. */
export interface ListenerRule {
  readonly headers: readonly { readonly name: string; readonly values: readonly string[] }[];
  /** By the ARN of the target group. */
  readonly weights: ReadonlyMap<string, number>;
}

export interface LoadBalancer {
  readonly name: string;
  readonly arn: string;
  /** Those that were asked for, by resource id. */
  readonly groups: ReadonlyMap<string, TargetGroup>;
  readonly rules: readonly ListenerRule[];
}

export interface AwsResource {
  readonly name: string;
  readonly arn: string;
  readonly fullName: string;
}

/** An entry of a Rollout's `status.albs`. */
export interface Alb {
  readonly ingress: string;
  readonly loadBalancer?: AwsResource;
  readonly canaryTargetGroup?: AwsResource;
  readonly stableTargetGroup?: AwsResource;
}

export interface LoadBalancerQuery {
  readonly hostnames: readonly string[];
  /** Values of the tag by which the controller knows its target groups. */
  readonly resourceIds: readonly string[];
}

export interface Reading<T> {
  /** Absent until a call has succeeded, and after one has failed. */
  readonly answer?: { readonly value: T } | undefined;
  /** Why there is no answer. It is safe to show to any tenant. */
  readonly error?: string | undefined;
  /** A newer answer is on its way. */
  readonly isAsking: boolean;
}

/** Each method returns at once with what AWS has said since the given time, and asks again in the background. */
export interface Aws {
  loadBalancer(namespace: string, query: LoadBalancerQuery, since: number): Reading<LoadBalancer | undefined>;
  /** The targets of each group. */
  targets(namespace: string, arns: readonly string[], since: number): Reading<readonly (readonly Target[])[]>;
}

/** How to wait for a load balancer in one call of Route. */
export interface Pacing {
  readonly now: number;
  /** How long a load balancer is given where AWS cannot be asked. */
  readonly settleMs: number;
  /** Absent unless the operator has switched verification on. */
  readonly aws?: Aws | undefined;
  /** Requests are leaving a revision, or a person is in a hurry, so an outage of AWS must not stop the route. */
  readonly isUrgent: boolean;
  /** Report the load balancers even if there is nothing to verify. */
  readonly describe: boolean;
}
