// Reads load balancers with AWS's SDK, which finds the credentials, the region and the endpoint in the environment.
import {
  DescribeTagsCommand,
  DescribeTargetHealthCommand,
  ElasticLoadBalancingV2Client,
  type ElasticLoadBalancingV2ClientConfig,
  paginateDescribeListeners,
  paginateDescribeLoadBalancers,
  paginateDescribeRules,
  paginateDescribeTargetGroups,
  type Rule,
} from "@aws-sdk/client-elastic-load-balancing-v2";
import type { ListenerRule, LoadBalancer, LoadBalancerQuery, Target, TargetGroup } from "@slipway/routers";

const RESOURCE_TAG = "ingress.k8s.aws/resource";
/** The most that DescribeTags takes. */
const TAG_BATCH = 20;

interface Named {
  readonly name: string;
  readonly arn: string;
}

interface Known extends Named {
  /** The resource id of each target group. The controller never changes one. */
  resourceIds: ReadonlyMap<string, string>;
}

export class Elb {
  readonly #client: ElasticLoadBalancingV2Client;
  /** By DNS name, which AWS never gives to another load balancer. */
  readonly #known = new Map<string, Known>();

  constructor(config: ElasticLoadBalancingV2ClientConfig) {
    this.#client = new ElasticLoadBalancingV2Client(config);
  }

  async loadBalancer(
    { hostnames, resourceIds }: LoadBalancerQuery,
    signal: AbortSignal,
  ): Promise<LoadBalancer | undefined> {
    const known = await this.#find(hostnames, signal);
    if (known === undefined) return undefined;
    try {
      const groups = await this.#groups(known, resourceIds, signal);
      return {
        name: known.name,
        arn: known.arn,
        groups,
        rules: groups.size === 0 ? [] : await this.#rules(known, signal),
      };
    } catch (error) {
      if (!(error instanceof Error && error.name === "LoadBalancerNotFoundException")) throw error;
      for (const hostname of hostnames) this.#known.delete(hostname.toLowerCase());
      return undefined;
    }
  }

  async targets(arn: string, abortSignal: AbortSignal): Promise<Target[]> {
    const command = new DescribeTargetHealthCommand({ TargetGroupArn: arn });
    const { TargetHealthDescriptions = [] } = await this.#client.send(command, { abortSignal });
    return TargetHealthDescriptions.map((each) => ({
      id: each.Target?.Id ?? "",
      state: each.TargetHealth?.State ?? "initial",
    }));
  }

  /** AWS cannot look one up by its DNS name, so this lists them. */
  async #find(hostnames: readonly string[], abortSignal: AbortSignal): Promise<Known | undefined> {
    const names = hostnames.map((hostname) => hostname.toLowerCase());
    const known = names.map((name) => this.#known.get(name)).find(Boolean);
    if (known !== undefined || names.length === 0) return known;
    for await (const page of paginateDescribeLoadBalancers({ client: this.#client }, {}, { abortSignal }))
      for (const { DNSName = "", Type, LoadBalancerName = "", LoadBalancerArn = "" } of page.LoadBalancers ??
        []) {
        // An Ingress also lists the address of a network load balancer that stands in front of its ALB.
        if (Type === "network" || !names.includes(DNSName.toLowerCase())) continue;
        const found = { name: LoadBalancerName, arn: LoadBalancerArn, resourceIds: new Map() };
        this.#known.set(DNSName.toLowerCase(), found);
        return found;
      }
    return undefined;
  }

  async #groups(
    known: Known,
    wanted: readonly string[],
    abortSignal: AbortSignal,
  ): Promise<Map<string, TargetGroup>> {
    const all: (Named & { type: string })[] = [];
    const input = { LoadBalancerArn: known.arn };
    for await (const page of paginateDescribeTargetGroups({ client: this.#client }, input, { abortSignal }))
      for (const {
        TargetGroupName = "",
        TargetGroupArn = "",
        TargetType = "instance",
      } of page.TargetGroups ?? [])
        all.push({ name: TargetGroupName, arn: TargetGroupArn, type: TargetType });
    const ids = await this.#resourceIds(
      all.map(({ arn }) => arn),
      known.resourceIds,
      abortSignal,
    );
    known.resourceIds = ids;

    const groups = new Map<string, TargetGroup>();
    for (const group of all) {
      const id = ids.get(group.arn) ?? "";
      if (wanted.includes(id))
        groups.set(id, { ...group, targets: await this.targets(group.arn, abortSignal) });
    }
    return groups;
  }

  async #resourceIds(
    arns: readonly string[],
    before: Known["resourceIds"],
    abortSignal: AbortSignal,
  ): Promise<Known["resourceIds"]> {
    const ids = new Map([...before].filter(([arn]) => arns.includes(arn)));
    const unknown = arns.filter((arn) => !ids.has(arn));
    while (unknown.length > 0) {
      const command = new DescribeTagsCommand({ ResourceArns: unknown.splice(0, TAG_BATCH) });
      const { TagDescriptions = [] } = await this.#client.send(command, { abortSignal });
      for (const { ResourceArn = "", Tags = [] } of TagDescriptions) {
        const id = Tags.find(({ Key }) => Key === RESOURCE_TAG)?.Value;
        if (id !== undefined) ids.set(ResourceArn, id);
      }
    }
    return ids;
  }

  async #rules({ arn }: Named, abortSignal: AbortSignal): Promise<ListenerRule[]> {
    const [paging, options] = [{ client: this.#client }, { abortSignal }];
    const rules: ListenerRule[] = [];
    for await (const { Listeners = [] } of paginateDescribeListeners(
      paging,
      { LoadBalancerArn: arn },
      options,
    ))
      for (const { ListenerArn } of Listeners)
        for await (const { Rules = [] } of paginateDescribeRules(paging, { ListenerArn }, options))
          rules.push(...Rules.map(ruleOf));
    return rules;
  }
}

function ruleOf({ Conditions = [], Actions = [] }: Rule): ListenerRule {
  const { ForwardConfig, TargetGroupArn } = Actions.find(({ Type }) => Type === "forward") ?? {};
  const groups = ForwardConfig?.TargetGroups ?? (TargetGroupArn ? [{ TargetGroupArn, Weight: 1 }] : []);
  return {
    headers: Conditions.flatMap(({ HttpHeaderConfig: header }) =>
      header?.HttpHeaderName ? [{ name: header.HttpHeaderName, values: header.Values ?? [] }] : [],
    ),
    weights: new Map(groups.map((group) => [group.TargetGroupArn ?? "", group.Weight ?? 0])),
  };
}
