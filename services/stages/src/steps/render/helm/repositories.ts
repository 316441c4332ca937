import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "@slipway/async";
import { checkHost, isLoopbackUrl, portOf } from "@slipway/http";
import { sameJson } from "@slipway/kube";
import type { Credential } from "../../../clients/credentials/credential.ts";
import { ociChartVersions } from "../../../clients/registries/charts.ts";
import { TerminalError } from "../../../model/terminal-error.ts";
import type { StepContext } from "../../step.ts";
import { REGISTRIES_FILE, REPOSITORIES_FILE, type Scratch } from "../scratch.ts";
import { namingCredentials, type RunHelm } from "./refusal.ts";

/** Docker's file keeps the Hub's login under an older name. */
const DOCKER_HUB = /^((registry-1|index)\.)?docker\.io$/;

export interface RemoteChart {
  readonly repository: string;
  readonly name: string;
}

/** An OCI chart, and the credential that was found for it. */
interface Reference {
  readonly url: string;
  readonly server: string;
  readonly credential: Credential;
}

export function repositoryAlias(index: number): string {
  return `repository-${index}`;
}

export function isOci(repository: string): boolean {
  return repository.startsWith("oci://");
}

export function ociReference({ repository, name }: RemoteChart): string {
  return `${repository.replace(/\/$/, "")}/${name}`;
}

/** A registry on loopback speaks plain HTTP, as it does for a Warehouse. A helm without the flag assumes so. */
export async function transportFlags(
  command: readonly string[],
  charts: readonly RemoteChart[],
  scratch: Scratch,
): Promise<string[]> {
  const registries = charts.map(({ repository }) => repository).filter(isOci);
  if (registries.length === 0 || !registries.every((url) => isLoopbackUrl(new URL(url)))) return [];
  return (await scratch.run("helm", [...command, "--help"])).includes("--plain-http") ? ["--plain-http"] : [];
}

/** Writes helm's own files, since `helm repo add` would show a password in its arguments. Gives the way to run it. */
export async function configureRepositories(
  charts: readonly RemoteChart[],
  scratch: Scratch,
  { findCredential, offload, secrets, signal }: StepContext,
): Promise<RunHelm> {
  const credentials = new Map<string, Credential>();
  const repositories = new Map<string, object>();
  const auths = new Map<string, object>();
  const references: Reference[] = [];
  for (const chart of charts) {
    const { repository } = chart;
    const url = /^(https?|oci):\/\//.test(repository) ? URL.parse(repository) : null;
    if (!url) throw new TerminalError(`the repository of ${chart.name} is not an http, https or oci URL`);
    if (url.password)
      throw new TerminalError(`the repository of ${chart.name} has a password in its URL; use a Secret`);
    // Helm bypasses its proxy for a loopback address.
    await checkHost(url.hostname, portOf(url) ?? 443);

    const credential = await findCredential(
      "helm",
      isOci(repository) ? ociReference(chart) : repository,
      signal,
    );
    if (credential.kind === "ssh") throw new TerminalError(`${repository} needs a password, not an SSH key`);

    credentials.set(isOci(repository) ? ociReference(chart) : repository, credential);
    const login = credential.kind === "password" && {
      username: credential.username,
      password: credential.password,
    };
    if (!isOci(repository)) repositories.set(repository, { url: repository, ...login });
    else {
      const server = DOCKER_HUB.test(url.host) ? "https://index.docker.io/v1/" : url.host;
      references.push({ url: ociReference(chart), server, credential });
      const auth = login && { auth: Buffer.from(`${login.username}:${login.password}`).toString("base64") };
      if (auth) auths.set(url.host, auth).set(server, auth);
    }
  }
  await checkSharedLogins(references, { offload, secrets, signal });

  const save = (file: string, contents: object): Promise<void> =>
    writeFile(join(scratch.dir, file), JSON.stringify(contents), { mode: 0o600 });
  await save(REGISTRIES_FILE, { auths: Object.fromEntries(auths) });
  await save(REPOSITORIES_FILE, {
    repositories: [...repositories.values()].map((entry, index) => ({
      name: repositoryAlias(index),
      ...entry,
    })),
  });
  return namingCredentials(scratch, credentials);
}

/** Helm has one login for each registry. So a chart that would get another's shared login must be readable without it. */
async function checkSharedLogins(
  references: readonly Reference[],
  context: Pick<StepContext, "offload" | "secrets" | "signal">,
): Promise<void> {
  for (const { url, server, credential } of references) {
    const getsAnothers = references.some(
      (other) =>
        other.server === server && other.credential.isShared && !sameJson(other.credential, credential),
    );
    if (!getsAnothers) continue;
    await ociChartVersions(url, { credential, insecureSkipTLSVerify: false, ...context }).catch(
      (cause: unknown) => {
        throw new Error(`${url}: ${messageOf(cause)}`, { cause });
      },
    );
  }
}
