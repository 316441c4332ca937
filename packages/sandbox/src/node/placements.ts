import type { Pod } from "@slipway/resources";
import type { Placement } from "./status.ts";

// Ranges reserved for documentation, which are not routed. A Service's endpoints cannot hold a loopback address.
const ADDRESSES = ["198.51.100", "203.0.113"].flatMap((network) =>
  Array.from({ length: 254 }, (_, index) => `${network}.${index + 1}`),
);

/** Pods get an address each while there are enough, and then share them evenly, which Kubernetes accepts. */
export class Placements {
  readonly #byUid = new Map<string, Placement>();
  readonly #podsAt = new Map(ADDRESSES.map((ip) => [ip, 0]));

  /** Stable for one pod. A placement that its status already records is kept. */
  of({ metadata, status }: Pod, now: number): Placement {
    const known = this.#byUid.get(metadata.uid);
    if (known !== undefined) return known;

    const placement = {
      ip: status?.podIP ?? this.#leastUsed(),
      startedAt: status?.startTime === undefined ? now : Date.parse(status.startTime),
    };
    this.#byUid.set(metadata.uid, placement);
    this.#count(placement.ip, 1);
    return placement;
  }

  release(uid: string): void {
    const placement = this.#byUid.get(uid);
    if (placement !== undefined) this.#count(placement.ip, -1);
    this.#byUid.delete(uid);
  }

  #leastUsed(): string {
    return [...this.#podsAt].reduce((best, next) => (next[1] < best[1] ? next : best))[0];
  }

  #count(ip: string, change: number): void {
    const pods = this.#podsAt.get(ip);
    if (pods !== undefined) this.#podsAt.set(ip, pods + change);
  }
}
