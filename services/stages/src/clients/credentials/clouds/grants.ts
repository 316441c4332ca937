import { hash } from "node:crypto";
import { abortable } from "@slipway/async";
import { LRUCache } from "lru-cache";
import type { Credential } from "../credential.ts";

/** What a cloud gave in exchange for a key or an identity. */
export interface Grant {
  readonly credential: Credential;
  readonly expiresAt: number;
}

const EXCHANGE_TIMEOUT_MS = 30_000;
/** A password must outlast the discovery or the step that it is handed to. */
const RENEW_EARLY_MS = 15 * 60_000;
/** Short, so that a role that has just been created is soon used. */
const DENIAL_KEPT_MS = 30_000;

/** Access is then anonymous, which is enough for a public repository. */
export function denial(reason: string): Grant {
  return { credential: { kind: "none", reason }, expiresAt: Date.now() + RENEW_EARLY_MS + DENIAL_KEPT_MS };
}

/** Keeps each grant until shortly before it expires. Concurrent callers share one exchange, and a failure is not kept. */
export class Grants {
  // Expiry is a wall-clock time.
  readonly #kept = new LRUCache<string, Credential>({ max: 10_000, perf: Date, ttlResolution: 0 });
  readonly #pending = new Map<string, Promise<Credential>>();

  /** `owner` holds all that decides who may use the grant. */
  async get(
    owner: readonly string[],
    exchange: (signal: AbortSignal) => Promise<Grant>,
    signal: AbortSignal,
  ): Promise<Credential> {
    const key = hash("sha256", JSON.stringify(owner));
    const kept = this.#kept.get(key);
    if (kept) return kept;
    const pending =
      this.#pending.get(key) ?? this.#load(key, exchange).finally(() => this.#pending.delete(key));
    this.#pending.set(key, pending);
    return abortable(pending, signal);
  }

  async #load(key: string, exchange: (signal: AbortSignal) => Promise<Grant>): Promise<Credential> {
    // It has a deadline of its own, so that a caller who gives up does not fail the others.
    const { credential, expiresAt } = await exchange(AbortSignal.timeout(EXCHANGE_TIMEOUT_MS));
    const ttl = Math.floor(expiresAt - Date.now() - RENEW_EARLY_MS);
    if (ttl > 0) this.#kept.set(key, credential, { ttl });
    return credential;
  }
}
