// Commits, images and charts have two sets of names: `Tag` in an expression, and `tag` once they are written as JSON.
import { type Key, Struct, TextMap, toValue, type Value } from "@slipway/expr";

type Names = Readonly<Record<string, string>>;

export const COMMIT: Names = {
  RepoURL: "repoURL",
  ID: "id",
  Branch: "branch",
  Tag: "tag",
  Message: "message",
  Author: "author",
  Committer: "committer",
  SubscriptionName: "subscriptionName",
};
export const IMAGE: Names = {
  RepoURL: "repoURL",
  Tag: "tag",
  Digest: "digest",
  Annotations: "annotations",
  SubscriptionName: "subscriptionName",
};
export const CHART: Names = {
  RepoURL: "repoURL",
  Name: "name",
  Version: "version",
  SubscriptionName: "subscriptionName",
};
export const ORIGIN: Names = { Kind: "kind", Name: "name" };

/** An empty field can be read, and is left out of JSON. */
export function recordOf(names: Names, data: object): Struct {
  const given = toValue(data) as ReadonlyMap<Key, Value>;
  const fields = Object.entries(names).map(([name, key]) => ({ name, key, value: fieldOf(given, key) }));
  const written = fields.filter(({ value }) => (value instanceof Map ? value.size > 0 : value !== ""));
  const json = new Map(written.map(({ key, value }) => [key, value]));
  return Object.assign(new Struct({}, { json }), {
    fields: new Fields(fields.map(({ name, value }) => [name, value])),
  });
}

/** An empty `SubscriptionName` can be read and is not listed, so `toYaml` of an unnamed artifact has no line for it. */
class Fields extends Map<string, Value> {
  readonly #isUnnamed: boolean;

  constructor(entries: readonly (readonly [string, Value])[]) {
    super(entries);
    this.#isUnnamed = super.get("SubscriptionName") === "" && this.delete("SubscriptionName");
  }

  override get(name: string): Value | undefined {
    return this.#isUnnamed && name === "SubscriptionName" ? "" : super.get(name);
  }
}

function fieldOf(data: ReadonlyMap<Key, Value>, key: string): Value {
  const value = data.get(key);
  return key === "annotations" ? new TextMap(value instanceof Map ? value : []) : (value ?? "");
}

/** A variable or an output. An artifact in it answers to both sets of names, so `vars.image.Tag` is not nil. */
export function storedValue(data: unknown): Value {
  return withArtifacts(toValue(data));
}

function withArtifacts(value: Value): Value {
  if (Array.isArray(value)) return value.map(withArtifacts);
  if (!(value instanceof Map)) return value;
  const entries = Array.from(value, ([key, item]): [Key, Value] => [key, withArtifacts(item)]);
  return value.has("repoURL") ? new StoredArtifact(entries) : new Map(entries);
}

const JSON_NAMES = new Map<Key, string>(Object.entries({ ...COMMIT, ...IMAGE, ...CHART }));

class StoredArtifact extends Map<Key, Value> {
  override get(key: Key): Value | undefined {
    const name = JSON_NAMES.get(key);
    return name === undefined || this.has(key) ? super.get(key) : fieldOf(this, name);
  }
}
