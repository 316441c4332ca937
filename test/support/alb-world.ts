// The real Rollout reconciler and Route handler, behind a model of an ALB that is slow to follow its Ingresses.
import assert from "node:assert";
import { isPodReady, selects } from "@slipway/resources";
import { satisfies } from "../../packages/cluster/src/query.ts";
import { routerOver } from "../../services/analysis/src/rollouts/router.ts";
import { DrivenWorld } from "../../services/analysis/src/rollouts/testing/driven-world.ts";
import { routeApi } from "../../services/traffic/src/route/api.ts";
import { explainRoute } from "../../services/traffic/src/route/why.ts";

const PREFIX = "alb.ingress.kubernetes.io";
const TICK_SECONDS = 5;
const arnOf = (ingress, service) =>
  `arn:aws:elasticloadbalancing:eu-west-1:1:targetgroup/${ingress}-${service}/1`;

/** It is given the Ingress at every tick, and follows it after a lag. */
class Alb {
  /** Each is `{ weights, headers }`, with weights by Service. */
  rules = [];
  #versions = [];
  /** By Service: when each of its pods was first seen. */
  #seen = new Map();
  #world;
  name;
  lag;

  constructor(world, name, lag) {
    [this.#world, this.name, this.lag] = [world, name, lag];
  }

  follow() {
    const { now } = this.#world;
    this.#versions.push({ now, rules: this.#world.rulesIn(this.name) });
    this.rules =
      this.#versions.findLast((version) => version.now + this.lag.rules * 1000 <= now)?.rules ?? [];
    const firstSeen = (service) =>
      new Map(this.#world.podsBehind(service).map((pod) => [pod, this.#seen.get(service)?.get(pod) ?? now]));
    this.#seen = new Map(this.services.map((service) => [service, firstSeen(service)]));
  }

  get services() {
    return [...new Set(this.rules.flatMap(({ weights }) => Object.keys(weights)))];
  }

  targets(service) {
    return [...(this.#seen.get(service) ?? [])].map(([id, since]) => ({
      id,
      state: since + this.lag.targets * 1000 <= this.#world.now ? "healthy" : "initial",
    }));
  }

  describe(resourceIds) {
    const groups = this.services.map((service) => [
      `${this.#world.tagged}/${this.name}-${service}:80`,
      {
        name: `${this.name}-${service}`,
        arn: arnOf(this.name, service),
        type: "ip",
        targets: this.targets(service),
      },
    ]);
    return {
      name: this.name,
      arn: `arn:aws:elasticloadbalancing:eu-west-1:1:loadbalancer/app/${this.name}/1`,
      groups: new Map(groups.filter(([id]) => resourceIds.includes(id))),
      rules: this.rules.map(({ weights, headers }) => ({
        headers,
        weights: new Map(
          Object.entries(weights).map(([service, weight]) => [arnOf(this.name, service), weight]),
        ),
      })),
    };
  }
}

export class AlbWorld extends DrivenWorld {
  albs = [];
  /** Each time that a Service had requests, and too few registered pods for them. */
  losses = [];
  awsError: string | undefined;
  awsCalls = 0;
  /** The namespace that the target groups belong to. */
  tagged = "ns";
  #balancers;
  #reader = {
    get: async ({ kind }, { name }) => this.get(kind, name),
    list: async ({ kind }, query = {}) => this.all(kind).filter((object) => satisfies(object, query)),
  };

  /** `lags` has, for each Ingress, the seconds that its ALB takes for `rules` and for `targets`. */
  constructor(spec, { lags, hasAws = false, settleSeconds = 15 }) {
    super(spec);
    const reading = (value) => {
      this.awsCalls++;
      return this.awsError ? { error: this.awsError } : { answer: { value } };
    };
    const aws = {
      loadBalancer: (_namespace, { hostnames, resourceIds }) =>
        reading(this.albs.find(({ name }) => hostnames.includes(name))?.describe(resourceIds)),
      targets: (_namespace, services) => reading(services.map((service) => this.albs[0].targets(service))),
    };
    this.#balancers = { now: () => this.now, settleMs: settleSeconds * 1000, aws: hasAws ? aws : undefined };

    const active = spec.strategy.blueGreen?.activeService;
    if (active)
      this.add("TargetGroupBinding", {
        metadata: { name: active },
        spec: { targetGroupARN: active, targetType: "ip", serviceRef: { name: active } },
      });
    for (const [name, lag] of Object.entries(lags)) {
      const backend = { service: { name: "root", port: { name: "use-annotation" } } };
      this.add("Ingress", {
        metadata: { name },
        spec: { rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }] },
        status: { loadBalancer: { ingress: [{ hostname: name }] } },
      });
      this.albs.push(new Alb(this, name, lag));
    }
  }

  rulesIn(ingress) {
    const active = this.rollout.spec.strategy.blueGreen?.activeService;
    if (active) return [{ weights: { [active]: 100 }, headers: [] }];
    const { annotations = {} } = this.get("Ingress", ingress).metadata;
    return Object.keys(annotations)
      .filter((key) => key.startsWith(`${PREFIX}/actions.`))
      .map((key) => ({
        weights: Object.fromEntries(
          JSON.parse(annotations[key]).ForwardConfig.TargetGroups.map((group) => [
            group.ServiceName,
            group.Weight,
          ]),
        ),
        headers: JSON.parse(annotations[key.replace("actions", "conditions")] ?? "[]").map(
          ({ httpHeaderConfig }) => ({
            name: httpHeaderConfig.httpHeaderName,
            values: httpHeaderConfig.values,
          }),
        ),
      }));
  }

  /** The weights in the first Ingress. */
  get written() {
    return this.rulesIn(this.albs[0].name).find(({ headers }) => headers.length === 0).weights;
  }

  podsBehind(service) {
    const matchLabels = this.get("Service", service)?.spec.selector;
    return this.all("Pod")
      .filter((pod) => matchLabels && isPodReady(pod) && selects({ matchLabels }, pod.metadata.labels))
      .map(({ metadata }) => metadata.name);
  }

  /** Each call has a new handler, as if the traffic service had just restarted. */
  route(wanted) {
    const cluster = {
      ...this.#reader,
      live: this.#reader,
      refresh: this.#reader.get,
      patch: async (kind, object, patch) => this.execute({ verb: "patch", kind, object, patch }),
    };
    const api = routeApi({ cluster, events: { record() {} } }, this.#balancers);
    return routerOver({ route: (request) => api.route(request, {}) })(this.rollout, wanted, {
      checkLive: false,
      earlierVersions: [],
      leave: [],
    });
  }

  async why() {
    return (await explainRoute(this.rollout, this.#reader, this.#balancers)).part?.message;
  }

  /** Whether a pod is able to be ready. */
  isWell = (_pod) => true;

  async tick() {
    this.wait(TICK_SECONDS);
    for (let isBusy = true; isBusy;) {
      const writes = await this.drive();
      const version = this.version;
      this.endTerminated().syncPods();
      for (const pod of this.all("Pod")) this.setReady([pod], this.isWell(pod));
      this.syncStatus().#syncEndpoints();
      isBusy = writes > 0 || version !== this.version;
    }
    for (const alb of this.albs) {
      alb.follow();
      for (const { weights, headers } of alb.rules)
        for (const [service, weight] of Object.entries(weights)) {
          const share = headers.length > 0 ? 1 : Math.floor((weight * this.rollout.spec.replicas) / 100);
          const serving = alb.targets(service).filter(({ state }) => state === "healthy").length;
          if (weight > 0 && serving < Math.max(share, 1))
            this.losses.push(`${service} has weight ${weight} and ${serving} targets`);
        }
    }
  }

  async run(seconds) {
    for (let passed = 0; passed < seconds; passed += TICK_SECONDS) await this.tick();
    return this;
  }

  async until(isReached) {
    for (let ticks = 0; !isReached(this); ticks++) {
      assert(ticks < 110, `never reached: ${isReached}, at ${JSON.stringify(this.status)}`);
      await this.tick();
    }
    return this;
  }

  /** Until the first revision has settled. */
  async deploy() {
    await this.run(90);
    assert.equal(this.status.phase, "Healthy", this.status.message);
    this.losses = [];
    return this;
  }

  #syncEndpoints() {
    for (const {
      metadata: { name },
    } of this.all("Service")) {
      const endpoints = this.podsBehind(name).map((pod) => ({
        addresses: [pod],
        targetRef: { kind: "Pod", name: pod },
      }));
      if (JSON.stringify(endpoints) !== JSON.stringify(this.get("EndpointSlice", name)?.endpoints))
        this.add("EndpointSlice", {
          metadata: { name, labels: { "kubernetes.io/service-name": name } },
          endpoints,
        });
    }
  }
}
