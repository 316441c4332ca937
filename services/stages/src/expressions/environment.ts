import { define, type FunctionTable, type Key, parameters, toValue, types, type Value } from "@slipway/expr";
import { ConfigMap, Freight, type FreightReference, KARGO, Secret, Stage } from "@slipway/resources";
import { freightFunctions } from "./freight.ts";
import { type Read, Reads } from "./reads.ts";
import { Secrets } from "./secrets.ts";
import { SEMVER_FUNCTIONS } from "./semver.ts";
import type { TemplateEnvironment } from "./template.ts";
import { textFunctions } from "./text.ts";

export interface ProjectContext {
  readonly project: string;
  readonly sharedNamespace: string;
  readonly freight: readonly FreightReference[];
  /** See `freightFunctions`. */
  readonly offers?: readonly FreightReference[];
  readonly read: Read;
  readonly secrets: Secrets;
  readonly now: number;
}

/** Every function but those about earlier steps. Evaluate in it inside `withReads`. */
export function projectEnvironment(context: ProjectContext): TemplateEnvironment {
  const { project, sharedNamespace, freight, offers, secrets, now } = context;
  const reads = new Reads(context.read);

  function secretIn(
    namespace: string,
    name: string,
    isOffered: (secret: Secret) => boolean = () => true,
  ): Value {
    const secret = reads.get(Secret, { namespace, name });
    const encoded = Object.entries((secret && isOffered(secret) && secret.data) || {});
    const data = Object.fromEntries(
      encoded.map(([key, value]) => [key, Buffer.from(value, "base64").toString()]),
    );
    secrets.add(data);
    return toValue(data);
  }
  const configMapIn = (namespace: string, name: string): Value =>
    toValue(reads.get(ConfigMap, { namespace, name })?.data ?? {});
  const byName = (find: (name: string) => Value): FunctionTable[string] =>
    define([parameters.text], types.ANY, ([name]) => find(name));

  return {
    now,
    secrets,
    variables: { secrets: { type: types.MAP, value: new LazyMap((name) => secretIn(project, name)) } },
    functions: {
      ...textFunctions(),
      ...SEMVER_FUNCTIONS,
      ...freightFunctions(freight, offers),
      secret: byName((name) => secretIn(project, name)),
      sharedSecret: byName((name) => secretIn(sharedNamespace, name, isGeneric)),
      configMap: byName((name) => configMapIn(project, name)),
      sharedConfigMap: byName((name) => configMapIn(sharedNamespace, name)),
      freightMetadata: byName((name) =>
        toValue(reads.get(Freight, { namespace: project, name })?.status?.metadata),
      ),
      stageMetadata: byName((name) =>
        toValue(reads.get(Stage, { namespace: project, name })?.status?.metadata),
      ),
    },
  };
}

/** The other shared Secrets are credentials, which a Project may use and not read. */
function isGeneric({ metadata }: Secret): boolean {
  return metadata.labels?.[KARGO.credentialType] === "generic";
}

/** A map that answers for any name, and lists none. */
class LazyMap extends Map<Key, Value> {
  readonly #find: (name: string) => Value;

  constructor(find: (name: string) => Value) {
    super();
    this.#find = find;
  }

  override get(key: Key): Value | undefined {
    return typeof key === "string" ? this.#find(key) : undefined;
  }
}

/** The names of the functions of `projectEnvironment`. */
export const PROJECT_FUNCTIONS = Object.keys(
  projectEnvironment({
    project: "",
    sharedNamespace: "",
    freight: [],
    read: () => Promise.resolve(undefined),
    secrets: new Secrets(),
    now: 0,
  }).functions ?? {},
);
