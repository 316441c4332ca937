import { createHash } from "node:crypto";
import { FORWARDED_USER, IMPERSONATED_USER } from "@slipway/api";
import { invalidArgument } from "@slipway/api/errors";
import type { Requirement, Right } from "@slipway/api/rule";
import type { KubeClient } from "@slipway/kube";
import {
  accountOf,
  resourceName,
  SERVICE_AUDIENCE,
  SERVICE_NAMES,
  type ServiceName,
} from "@slipway/resources";
import { LRUCache } from "lru-cache";
import { type Metadata, ServerError, Status } from "nice-grpc";
import { z } from "zod";
import { CERTIFIED_USER } from "./client-certificates.ts";
import { groupsOf, rightsToImpersonate } from "./impersonation.ts";

const user = z.object({
  username: z.string().min(1),
  uid: z.string().optional(),
  groups: z.array(z.string()).optional(),
  extra: z.record(z.string(), z.array(z.string())).optional(),
});

const certifiedUser = user.extend({ notAfter: z.number() });

const claims = z.object({ aud: z.unknown().optional(), exp: z.number().optional() });

export type User = z.infer<typeof user>;

export interface Caller {
  readonly user: User;
  /** Set when the caller is one of Slipway's own services, and is not forwarding a user's call. */
  readonly service?: ServiceName | undefined;
  /** Set when the gateway forwards the user's call. */
  readonly isForwarded?: boolean;
  /** Who is really calling, when `user` is impersonated. */
  readonly impersonator?: string;
}

/** Empty for a token that the cluster rejected. */
interface Identity {
  readonly caller?: Caller;
  readonly expiresAt?: number;
}

interface TokenReview {
  readonly status: {
    readonly authenticated?: boolean;
    readonly user?: User;
    readonly audiences?: readonly string[];
  };
}

/** Each group and extra of an impersonated user costs an access review. */
const MAX_IMPERSONATED_PARTS = 100;
const REVIEWS = { max: 10_000, ttl: 10_000 };

/** Asks the cluster who a caller is and what they may do. Its RBAC is the only policy. */
export class Authority {
  readonly #client: KubeClient;
  readonly #namespace: string;
  readonly #identities = new LRUCache<string, Identity, string>({
    ...REVIEWS,
    ignoreFetchAbort: true,
    fetchMethod: (_digest, _stale, { context: token }) => this.#reviewToken(token),
  });
  readonly #decisions = new LRUCache<string, boolean>({
    ...REVIEWS,
    ignoreFetchAbort: true,
    fetchMethod: (spec) => this.#reviewAccess(JSON.parse(spec)),
  });

  constructor(client: KubeClient, namespace: string) {
    this.#client = client;
    this.#namespace = namespace;
  }

  /** Whether the caller has shown a certificate, or a token that was accepted when it was last reviewed. */
  knows(metadata: Metadata): boolean {
    const token = tokenIn(metadata);
    return (
      metadata.has(CERTIFIED_USER) ||
      (token !== undefined &&
        this.#identities.peek(digestOf(token), { allowStale: true })?.caller !== undefined)
    );
  }

  async authenticate(metadata: Metadata): Promise<Caller> {
    const certified = metadata.get(CERTIFIED_USER);
    const caller: Caller = certified ? holderOf(certified) : await this.#bearerOf(metadata);

    const wanted = metadata.get(IMPERSONATED_USER);
    if (wanted !== undefined) return this.#impersonate(caller, wanted);

    const forwarded = metadata.get(FORWARDED_USER);
    if (forwarded === undefined) return caller;
    if (caller.service !== "gateway") throw denied("only the gateway may speak for another user");
    return { user: user.parse(jsonIn(forwarded)), isForwarded: true };
  }

  /** Throws unless the caller meets the requirement. */
  async require(caller: Caller, requirement: Requirement): Promise<void> {
    if ("services" in requirement) {
      const { services } = requirement;
      if (!services.some((service) => service === caller.service))
        throw denied(`only the ${services.join(" or ")} service may make this call`);
    } else if ("anyOf" in requirement) {
      const allowed = await Promise.all(requirement.anyOf.map((right) => this.#allows(caller, right)));
      if (!allowed.includes(true)) throw denied(denialMessage(caller, requirement.anyOf));
    } else if (caller.service === undefined || caller.service !== requirement.orService) {
      await Promise.all(requirement.allOf.map((right) => this.authorize(caller, right)));
    }
  }

  async authorize(caller: Caller, right: Right): Promise<void> {
    if (!(await this.#allows(caller, right))) throw denied(denialMessage(caller, [right]));
  }

  async #impersonate(caller: Caller, bytes: Uint8Array): Promise<Caller> {
    const wanted = impersonatedIn(bytes);
    const rights = rightsToImpersonate(wanted);
    if (rights.length > MAX_IMPERSONATED_PARTS)
      throw invalidArgument(
        `an impersonated user can have at most ${MAX_IMPERSONATED_PARTS} names, groups and extras`,
      );
    // In turn, so that a caller without the right costs one review.
    for (const right of rights) await this.authorize(caller, right);
    return { user: { ...wanted, groups: groupsOf(wanted) }, impersonator: caller.user.username };
  }

  #allows({ user: { username, ...identity } }: Caller, right: Right): Promise<boolean> {
    const { verb, kind, subresource, namespace, name } = right;
    const resourceAttributes = {
      verb,
      group: kind.group,
      resource: kind.plural,
      subresource,
      namespace,
      name,
    };
    return this.#decisions.forceFetch(JSON.stringify({ user: username, ...identity, resourceAttributes }));
  }

  async #bearerOf(metadata: Metadata): Promise<Caller> {
    const token = tokenIn(metadata);
    if (token === undefined) {
      throw new ServerError(
        Status.UNAUTHENTICATED,
        "send a Kubernetes token as the metadata `authorization: Bearer TOKEN`, or a client certificate of the cluster's CA",
      );
    }
    const { caller, expiresAt = Infinity } = await this.#identities.forceFetch(digestOf(token), {
      context: token,
    });
    if (caller === undefined)
      throw new ServerError(Status.UNAUTHENTICATED, "the cluster does not accept this token");
    // The API server allows a minute more, and its answer is cached.
    if (Date.now() > expiresAt) throw new ServerError(Status.UNAUTHENTICATED, "the token has expired");
    return caller;
  }

  async #reviewToken(token: string): Promise<Identity> {
    const { aud, exp = Infinity } = claimsOf(token);
    // The API server takes a token for our audience only when asked about that audience, and then takes no other.
    const forUs = [aud].flat().includes(SERVICE_AUDIENCE);
    const { status } = await this.#client.call<TokenReview>({
      method: "POST",
      path: "/apis/authentication.k8s.io/v1/tokenreviews",
      body: { spec: { token, ...(forUs && { audiences: [SERVICE_AUDIENCE] }) } },
    });
    const { authenticated, user: reviewed, audiences = [] } = status;
    if (!authenticated || reviewed === undefined) return {};

    const isAccount = (service: ServiceName): boolean =>
      reviewed.username === `system:serviceaccount:${this.#namespace}:${accountOf(service)}`;
    return {
      expiresAt: exp * 1000,
      caller: {
        user: reviewed,
        service: audiences.includes(SERVICE_AUDIENCE) ? SERVICE_NAMES.find(isAccount) : undefined,
      },
    };
  }

  async #reviewAccess(spec: unknown): Promise<boolean> {
    const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    const { status } = await this.#client.call<{ status: { allowed: boolean } }>({
      method: "POST",
      path,
      body: { spec },
    });
    return status.allowed;
  }
}

function tokenIn(metadata: Metadata): string | undefined {
  return /^Bearer +(\S+)$/i.exec(metadata.get("authorization") ?? "")?.[1];
}

function digestOf(token: string): string {
  return createHash("sha256").update(token).digest("base64");
}

function jsonIn(bytes: Uint8Array): unknown {
  return JSON.parse(Buffer.from(bytes).toString());
}

function impersonatedIn(bytes: Uint8Array): User {
  try {
    return user.parse(jsonIn(bytes));
  } catch {
    throw invalidArgument(`${IMPERSONATED_USER} must be JSON with a username`);
  }
}

/** TLS checks a certificate only when the connection is made, and a connection can outlive it. */
function holderOf(certified: Uint8Array): Caller {
  const { notAfter, ...holder } = certifiedUser.parse(jsonIn(certified));
  if (Date.now() > notAfter)
    throw new ServerError(Status.UNAUTHENTICATED, "the client certificate has expired");
  return { user: holder };
}

function denied(message: string): ServerError {
  return new ServerError(Status.PERMISSION_DENIED, message);
}

/** The rights are alternatives, which differ only in their kind. */
function denialMessage({ user: { username } }: Caller, rights: readonly Right[]): string {
  const what = rights.map(
    ({ kind, subresource, name }) =>
      resourceName(kind) + (subresource ? `/${subresource}` : "") + (name ? ` "${name}"` : ""),
  );
  const { verb, namespace } = rights[0] ?? {};
  const where = namespace ? `in namespace "${namespace}"` : "across the cluster";
  const may = rights.length > 1 ? `may ${verb} none of` : `may not ${verb}`;
  return `user "${username}" ${may} ${what.join(", ")} ${where}`;
}

/**
 * A JWT's unverified claims. They only choose the TokenReview's audience, and can only shorten the token's validity.
 */
function claimsOf(token: string): z.infer<typeof claims> {
  try {
    return claims.parse(jsonIn(Buffer.from(token.split(".")[1] ?? "", "base64url")));
  } catch {
    return {};
  }
}
