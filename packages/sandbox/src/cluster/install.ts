import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@slipway/async";
import { collectionPath, type KubeClient, objectPath } from "@slipway/kube";
import {
  accountOf,
  type Condition,
  DEFAULT_NAMESPACE,
  type Kind,
  SERVICE_AUDIENCE,
  SERVICE_NAMES,
  type ServiceName,
} from "@slipway/resources";
import { accessManifests, admissionManifests, type Manifest } from "@slipway/install";
import { CREDENTIAL_LIFETIME_SECONDS, writeKubeconfig } from "./configure.ts";
import { writePrivate } from "./files.ts";
import type { Layout } from "./layout.ts";
import type { Plan } from "./plan.ts";

const TIMEOUT_MS = 60_000;

/** Returns when the API server serves them all. */
export async function installCrds(
  client: KubeClient,
  crds: readonly Manifest[],
  signal: AbortSignal,
): Promise<void> {
  await Promise.all(crds.map((crd) => createManifest(client, crd, signal)));
  // One at a time: a CRD is large, and creating them all at once starves the controller that establishes them.
  for (const crd of crds) await untilEstablished(client, crd, signal);
}

/** Gives each service its ServiceAccount, with the RBAC and policies that Slipway ships, and writes its credentials. */
export async function installAccess(
  client: KubeClient,
  layout: Layout,
  plan: Plan,
  signal: AbortSignal,
): Promise<void> {
  const manifests = [...accessManifests(DEFAULT_NAMESPACE), ...admissionManifests(DEFAULT_NAMESPACE)];
  const isNamespace = ({ kind }: Manifest): boolean => kind === "Namespace";
  for (const batch of [manifests.filter(isNamespace), manifests.filter((each) => !isNamespace(each))])
    await Promise.all(batch.map((manifest) => createManifest(client, manifest, signal)));

  await Promise.all(
    SERVICE_NAMES.map(async (service) => {
      const [apiToken, serviceToken] = await Promise.all([
        requestToken(client, service, [], signal),
        requestToken(client, service, [SERVICE_AUDIENCE], signal),
      ]);
      writeKubeconfig(layout, plan, service, apiToken);
      writePrivate(layout.serviceToken(service), serviceToken);
    }),
  );
}

/** For kinds with a regular plural. A manifest that names no namespace is taken to be cluster-scoped. */
export async function createManifest(
  client: KubeClient,
  manifest: Manifest,
  signal?: AbortSignal,
): Promise<void> {
  const { name, namespace } = manifest.metadata;
  const path = collectionPath(kindOf(manifest), namespace);
  try {
    await client.call({ method: "POST", path, body: manifest, signal, timeoutMs: TIMEOUT_MS });
  } catch (cause) {
    throw new Error(`cannot create the ${manifest.kind} ${name}: ${messageOf(cause)}`, { cause });
  }
}

/** As `createManifest`, but by a server-side apply, so the object may exist. */
export async function applyManifest(
  client: KubeClient,
  manifest: Manifest,
  fieldManager: string,
): Promise<void> {
  try {
    await client.call({
      method: "PATCH",
      path: objectPath(kindOf(manifest), manifest.metadata),
      query: { fieldManager, force: true },
      body: manifest,
      contentType: "application/apply-patch+yaml",
      timeoutMs: TIMEOUT_MS,
    });
  } catch (cause) {
    throw new Error(`cannot apply the ${manifest.kind} ${manifest.metadata.name}: ${messageOf(cause)}`, {
      cause,
    });
  }
}

async function untilEstablished(client: KubeClient, crd: Manifest, signal: AbortSignal): Promise<void> {
  const giveUpAt = performance.now() + TIMEOUT_MS;
  const path = objectPath(kindOf(crd), crd.metadata);
  const rejection = (why: string): Error =>
    new Error(`the CRD ${crd.metadata.name} was not accepted: ${why}`);
  for (;;) {
    const { status } = await client.call<{ status?: { conditions?: Condition[] | null } }>({
      method: "GET",
      path,
      signal,
      timeoutMs: TIMEOUT_MS,
    });
    const condition = (type: string): Condition | undefined =>
      status?.conditions?.find((each) => each.type === type);
    if (condition("Established")?.status === "True") return;

    const names = condition("NamesAccepted");
    if (names?.status === "False") throw rejection(names.message ?? "its names are taken");
    if (performance.now() > giveUpAt) throw rejection(`no answer after ${TIMEOUT_MS / 1000} s`);
    await sleep(100, undefined, { signal });
  }
}

/** With no audience, the token is for the API server. */
async function requestToken(
  client: KubeClient,
  service: ServiceName,
  audiences: readonly string[],
  signal: AbortSignal,
): Promise<string> {
  const { status } = await client.call<{ status: { token: string } }>({
    method: "POST",
    path: `/api/v1/namespaces/${DEFAULT_NAMESPACE}/serviceaccounts/${accountOf(service)}/token`,
    body: { spec: { audiences, expirationSeconds: CREDENTIAL_LIFETIME_SECONDS } },
    signal,
    timeoutMs: TIMEOUT_MS,
  });
  return status.token;
}

export function kindOf({ apiVersion, kind, metadata }: Manifest): Kind {
  const [version = "", group = ""] = apiVersion.split("/").toReversed();
  return {
    group,
    version,
    kind,
    plural: `${kind.toLowerCase().replace(/(?<![aeiou])y$/, "ie")}s`,
    namespaced: metadata.namespace !== undefined,
  };
}
