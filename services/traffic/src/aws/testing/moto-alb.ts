// An ALB in moto, which a test changes as the AWS Load Balancer Controller would.
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";

export async function motoAlb(endpoint: string, namespace: string, services: string[]) {
  const credentials = { accessKeyId: "test", secretAccessKey: "test" };
  const elb = new ElasticLoadBalancingV2({ endpoint, region: "us-east-1", credentials });
  const subnets = await fetch(endpoint, {
    method: "POST",
    headers: { authorization: "AWS4-HMAC-SHA256 Credential=test/20300101/us-east-1/ec2/aws4_request" },
    body: new URLSearchParams({ Action: "DescribeSubnets", Version: "2016-11-15" }),
  }).then((reply) => reply.text());
  const [VpcId, ...Subnets] = [/vpc-\w+/.exec(subnets)[0], ...new Set(subnets.match(/subnet-\w+/g))];

  const [balancer] = (await elb.createLoadBalancer({ Name: namespace, Subnets: Subnets.slice(0, 2) }))
    .LoadBalancers;
  const groups = {};
  for (const service of services) {
    const Tags = [{ Key: "ingress.k8s.aws/resource", Value: `${namespace}/site-${service}:80` }];
    const Name = `${namespace}-${service}`;
    const created = await elb.createTargetGroup({
      Name,
      Protocol: "HTTP",
      Port: 80,
      VpcId,
      TargetType: "ip",
      Tags,
    });
    groups[service] = created.TargetGroups[0].TargetGroupArn;
  }
  const forward = (weights) => [
    {
      Type: "forward",
      ForwardConfig: {
        TargetGroups: services.map((service) => ({
          TargetGroupArn: groups[service],
          Weight: weights[service] ?? 0,
        })),
      },
    },
  ];
  const Actions = forward({ [services[0]]: 100 });
  const { LoadBalancerArn } = balancer;
  // moto attaches a target group to a load balancer only through a listener's own action.
  const { Listeners } = await elb.createListener({
    LoadBalancerArn,
    Protocol: "HTTP",
    Port: 80,
    DefaultActions: Actions,
  });
  const [{ ListenerArn }] = Listeners;

  return {
    hostname: balancer.DNSName,
    arn: LoadBalancerArn,
    groups,
    weigh: (weights) => elb.modifyListener({ ListenerArn, DefaultActions: forward(weights) }),
    register: (service, addresses) =>
      elb.registerTargets({
        TargetGroupArn: groups[service],
        Targets: addresses.map((Id) => ({ Id, Port: 80 })),
      }),
  };
}
