import { ClusterConfig, Secret } from "@slipway/resources";
import type { Person } from "../../clients/git/signing.ts";
import { TerminalError } from "../../model/terminal-error.ts";
import type { StepContext } from "../step.ts";

const SLIPWAY: Person = { name: "Slipway", email: "slipway@localhost" };

/** The author that `git-clone` was given, or else the ClusterConfig's, or else Slipway. */
export async function committerFor(
  author: Person | undefined,
  { cluster, settings }: StepContext,
): Promise<Person> {
  if (author) return author;
  const client = (await cluster.get(ClusterConfig, { name: "cluster" }))?.spec?.gitClient;
  if (client === undefined) return SLIPWAY;

  const { name, email, signingKeySecret } = client;
  if (typeof signingKeySecret?.name !== "string" || signingKeySecret.name === "") return { name, email };
  const ref = { namespace: settings.systemNamespace, name: signingKeySecret.name };
  const key = (await cluster.live.get(Secret, ref))?.data?.signingKey;
  if (key) return { name, email, signingKey: Buffer.from(key, "base64").toString() };
  throw new TerminalError(
    `the ClusterConfig names Secret ${ref.namespace}/${ref.name}, which is missing or has no signingKey`,
  );
}
