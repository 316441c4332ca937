// With `pingPong`, two Services swap roles at each promotion. A Rollout can also name a stable and a canary Service,
// so that a load balancer uses the first pair and a mesh the second.
import type { CanaryStrategy, RolloutStatus } from "@slipway/resources";
import type { Router, ServicePair, Split } from "./router.ts";

export function pingPongPair({ pingPong }: CanaryStrategy, status: RolloutStatus): ServicePair | undefined {
  if (pingPong === undefined) return undefined;
  const { pingService: ping, pongService: pong } = pingPong;
  return status.canary?.stablePingPong === "ping"
    ? { stable: ping, canary: pong }
    : { stable: pong, canary: ping };
}

export function hasBothPairs({ pingPong, stableService, canaryService }: CanaryStrategy): boolean {
  const swapping = [pingPong?.pingService, pingPong?.pongService];
  return (
    pingPong !== undefined && [stableService, canaryService].every((name) => name && !swapping.includes(name))
  );
}

/** The split as one router is to carry it. */
export function splitFor({ prefersPingPong }: Router, split: Split): Split {
  const { pingPong, stable, canary } = split;
  if (pingPong === undefined || !prefersPingPong) return split;
  // After a promotion, the fixed canary Service carries the new revision until the stable Service selects it. In the
  // other pair, the Service that selects it is the stable one already.
  const promoted = canary.podTemplateHash === stable.podTemplateHash ? canary.weight : 0;
  return {
    ...split,
    stable: { ...stable, serviceName: pingPong.stable, weight: stable.weight + promoted },
    canary: { ...canary, serviceName: pingPong.canary, weight: canary.weight - promoted },
  };
}
