import { createHash } from "node:crypto";
import { OUTAGE_TIMERS } from "@slipway/cluster";
import { type CallOptions, isConflict, type KubeClient } from "@slipway/kube";
import { Lease } from "@slipway/resources";
import { formatSlots, parseSlots, type Slots } from "./slots.ts";

const GROUP_LABEL = "slipway/member-of";
const SLOTS_ANNOTATION = "slipway/slots";
const IMPAIRED_ANNOTATION = "slipway/impaired";

export interface Member {
  readonly identity: string;
  readonly claims: Slots;
  /** An impaired replica is assigned keys only if all the others are impaired too. */
  readonly isImpaired: boolean;
}

export interface LeasesOptions {
  readonly client: Pick<KubeClient, "list" | "create" | "patch" | "delete">;
  readonly namespace: string;
  readonly group: string;
  /** A process that restarts under the same identity gets its Lease and its slots back at once. */
  readonly identity: string;
}

/** The Leases of one service's replicas, of which this process writes one. */
export class Leases {
  readonly identity: string;
  readonly #options: LeasesOptions;
  readonly #name: string;
  #own: Lease | undefined;
  /** When each Lease was first seen at its version. Expiry is judged on this monotonic clock, so skew is harmless. */
  #seenAt = new Map<string, number>();

  constructor(options: LeasesOptions) {
    this.identity = options.identity;
    this.#options = options;
    this.#name = `${options.group}-${createHash("sha256").update(options.identity).digest("hex").slice(0, 10)}`;
  }

  /** A consistent list of the members. An expired one counts until its Lease is deleted. */
  async members(options: CallOptions): Promise<Member[]> {
    const { client, namespace, group } = this.#options;
    const labelSelector = `${GROUP_LABEL}=${group}`;
    const askedAt = performance.now();
    const leases = await client.list(Lease, { ...options, namespace, labelSelector });
    const now = performance.now();
    this.#seenAt = new Map(leases.map(versionOf).map((each) => [each, this.#seenAt.get(each) ?? now]));
    this.#own = leases.find(({ metadata }) => metadata.name === this.#name);

    const members: Member[] = [];
    for (const lease of leases) {
      const { holderIdentity: identity = "", leaseDurationSeconds = OUTAGE_TIMERS.leaseSeconds } = lease.spec;
      const silentMs = askedAt - (this.#seenAt.get(versionOf(lease)) ?? now);
      const hasExpired = lease !== this.#own && silentMs >= leaseDurationSeconds * 1000;
      if (hasExpired && (await this.#evict(lease, options))) continue;
      const { [SLOTS_ANNOTATION]: slots = "", [IMPAIRED_ANNOTATION]: impaired } =
        lease.metadata.annotations ?? {};
      members.push({ identity, claims: parseSlots(slots), isImpaired: impaired === "true" });
    }
    return members;
  }

  /** Has the last read as its precondition, so that a renewal that timed out cannot land after a newer one. */
  async renew({ claims, isImpaired }: Omit<Member, "identity">, options: CallOptions): Promise<void> {
    const { client, namespace, group, identity } = this.#options;
    const annotations = {
      [SLOTS_ANNOTATION]: formatSlots(claims),
      [IMPAIRED_ANNOTATION]: String(isImpaired),
    };
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: OUTAGE_TIMERS.leaseSeconds,
      renewTime: microTime(),
    };
    if (this.#own === undefined) {
      const metadata = { namespace, name: this.#name, labels: { [GROUP_LABEL]: group }, annotations };
      await client.create(Lease, { metadata, spec }, options);
    } else {
      const { metadata } = this.#own;
      const patch = { metadata: { resourceVersion: metadata.resourceVersion, annotations }, spec };
      await client.patch(Lease, metadata, patch, options);
    }
  }

  /** Lets the others have the slots without waiting for expiry. */
  leave(options: CallOptions): Promise<void> {
    const { client, namespace } = this.#options;
    return client.delete(Lease, { namespace, name: this.#name }, {}, options);
  }

  /** False if it was renewed after all. */
  async #evict({ metadata }: Lease, options: CallOptions): Promise<boolean> {
    const preconditions = { resourceVersion: metadata.resourceVersion };
    try {
      await this.#options.client.delete(Lease, metadata, { preconditions }, options);
      return true;
    } catch (error) {
      if (!isConflict(error)) throw error;
      return false;
    }
  }
}

function versionOf({ metadata }: Lease): string {
  return `${metadata.name}/${metadata.resourceVersion}`;
}

/** The API server insists on exactly six fractional digits. */
function microTime(): string {
  return new Date().toISOString().replace("Z", "000Z");
}
