import { LRUCache } from "lru-cache";
import { isRejection } from "../hosting/errors.ts";
import { MAX_LAG_MS } from "../hosting/lag.ts";

/** One of GitHub's servers may know a token a little before the others do. */
const SPREAD_MS = 10_000;

/** An App's tokens take some seconds to reach all of GitHub's servers, which until then refuse them. */
class NewTokens {
  readonly #tokens = new LRUCache<string, { readonly issuedAt: number; isAccepted: boolean }>({
    max: 10_000,
  });

  issued(token: string): void {
    this.#tokens.set(token, { issuedAt: performance.now(), isAccepted: false });
  }

  accepted(token: string): void {
    const known = this.#tokens.get(token);
    if (known) known.isAccepted = true;
  }

  /** Whether GitHub has issued it, and has yet to accept it. */
  isUnproven(token: string): boolean {
    return this.#tokens.get(token)?.isAccepted === false;
  }

  /** Whether the token's age could be all that is wrong. */
  explains(token: string, error: unknown): boolean {
    const known = this.#tokens.get(token);
    if (known === undefined) return false;
    const ageMs = performance.now() - known.issuedAt;
    return known.isAccepted
      ? ageMs < SPREAD_MS && isRejection(error, 404)
      : ageMs < MAX_LAG_MS && isRejection(error, 401, 403, 404);
  }
}

export const newTokens = new NewTokens();
