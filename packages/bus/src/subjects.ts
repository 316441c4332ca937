import { type Kind, type Ref, subsetName } from "@slipway/resources";

/** One kind in one cluster. Each has a JetStream stream of its own, so that rights can be given by kind. */
export interface Topic {
  readonly kind: Kind;
  /** Absent for the cluster that Slipway runs in. */
  readonly cluster?: string | undefined;
}

/** What a hint can be about. The message is the key of the object to look at. */
export type HintTopic = "route";

export function streamOf(topic: Topic): string {
  return ["slipway", ...tokensOf(topic)].join(":");
}

/** Undoes `streamOf` for a cluster's name, which is a DNS name. Empty for the local cluster. */
export function clusterOfStream(stream: string): string {
  const [, cluster = "_"] = stream.split(":");
  return cluster === "_" ? "" : cluster.replaceAll("_", ".");
}

export function stateSubject(topic: Topic, { namespace = "", name }: Ref): string {
  return ["slipway.state", ...tokensOf(topic), token(namespace), token(name)].join(".");
}

export function heartbeatSubject(topic: Topic): string {
  return ["slipway.heartbeat", ...tokensOf(topic)].join(".");
}

export function subjectsOf(topic: Topic): string[] {
  return [["slipway.state", ...tokensOf(topic), "*.*"].join("."), heartbeatSubject(topic)];
}

export const HISTORY_STREAM = "slipway-history";

/** Without a service or a namespace, it matches any. */
export function historySubject(service?: string, namespace?: string): string {
  return ["slipway.history", service ?? "*", namespace === undefined ? "*" : token(namespace)].join(".");
}

export function hintSubject(about: HintTopic): string {
  return `slipway.hint.${about}`;
}

/** The prefix of the subjects on which a client gets its replies. */
export function inboxOf(client: string): string {
  return `_INBOX_${client}`;
}

/** Makes any text one subject token, and different texts different tokens. */
export function token(part: string): string {
  if (part === "") return "_";
  if (part === ".") return escaped(part);
  return part.replace(/[^A-Za-z0-9.-]/gu, escaped).replaceAll(".", "_");
}

function escaped(character: string): string {
  return Buffer.from(character).toString("hex").replace(/../g, "~$&");
}

function tokensOf({ cluster = "", kind }: Topic): string[] {
  return [cluster, kind.group, subsetName(kind)].map(token);
}
