// A stand-in for the Describe actions of Elastic Load Balancing (version 2015-12-01), written from AWS's API reference.
// Its pages hold two items, and it refuses what AWS refuses.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const PAGE_SIZE = 2;

function xml(value) {
  if (Array.isArray(value)) return value.map((member) => xml({ member })).join("");
  if (typeof value !== "object") return String(value);
  const fields = Object.entries(value).filter(([, each]) => each !== undefined);
  return fields.map(([name, each]) => `<${name}>${xml(each)}</${name}>`).join("");
}

const failure = (Code, Message = "") => ({ Error: { Type: "Sender", Code, Message } });

/** `balancers` are in the API's own shapes, with `TargetGroups` and `Listeners`, and their `Tags`, `Targets` and `Rules`, nested. */
export async function elbStandIn(balancers) {
  const standIn = {
    url: "",
    calls: [],
    /** Awaited before each answer. It may give the code of an error to answer with. */
    intercept: (_params): unknown => undefined,
    close() {
      server.close().closeAllConnections();
    },
  };

  function answer(params) {
    const page = (name, items) => {
      const start = Number(params.Marker ?? 0);
      const end = start + PAGE_SIZE;
      return { [name]: items.slice(start, end), NextMarker: end < items.length ? end : undefined };
    };
    const groups = balancers.flatMap(({ TargetGroups = [] }) => TargetGroups);
    const groupAt = (arn) => groups.find(({ TargetGroupArn }) => TargetGroupArn === arn);
    const balancer = balancers.find(({ LoadBalancerArn }) => LoadBalancerArn === params.LoadBalancerArn);
    if (params.LoadBalancerArn && !balancer) return failure("LoadBalancerNotFound");

    switch (params.Action) {
      case "DescribeLoadBalancers":
        return page("LoadBalancers", balancers);
      case "DescribeTargetGroups":
        return page("TargetGroups", balancer.TargetGroups ?? []);
      case "DescribeListeners":
        return page("Listeners", balancer.Listeners ?? []);
      case "DescribeRules": {
        const listeners = balancers.flatMap(({ Listeners = [] }) => Listeners);
        return page("Rules", listeners.find(({ ListenerArn }) => ListenerArn === params.ListenerArn).Rules);
      }
      case "DescribeTags": {
        const arns = Object.keys(params)
          .filter((key) => key.startsWith("ResourceArns."))
          .map((key) => params[key]);
        if (arns.length === 0 || arns.length > 20) return failure("ValidationError");
        return {
          TagDescriptions: arns.map((ResourceArn) => ({ ResourceArn, Tags: groupAt(ResourceArn).Tags })),
        };
      }
      case "DescribeTargetHealth": {
        const group = groupAt(params.TargetGroupArn);
        return group ? { TargetHealthDescriptions: group.Targets } : failure("TargetGroupNotFound");
      }
      default:
        return failure("InvalidAction");
    }
  }

  async function respond(request, response) {
    const params = Object.fromEntries(new URLSearchParams(await text(request)));
    const { Action } = params;
    standIn.calls.push(Action);
    const isSigned = request.headers.authorization?.includes("/elasticloadbalancing/aws4_request");
    const code = isSigned ? await standIn.intercept(params) : "MissingAuthenticationToken";
    const result = code
      ? failure(code, "User: arn:aws:sts::123456789012:assumed-role/slipway")
      : answer(params);
    const body = result.Error
      ? { ErrorResponse: result }
      : { [`${Action}Response`]: { [`${Action}Result`]: result } };
    response.writeHead(result.Error ? 400 : 200, { "content-type": "text/xml" }).end(xml(body));
  }

  const server = createServer((request, response) => void respond(request, response)).listen(0, "127.0.0.1");
  await once(server, "listening");
  return Object.assign(standIn, { url: `http://127.0.0.1:${server.address().port}` });
}
