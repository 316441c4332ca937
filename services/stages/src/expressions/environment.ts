import { define, type Key, parameters, TextMap, types, type Value } from "@slipway/expr";
import type { FreightReference } from "@slipway/resources";
import { storedValue } from "./artifacts.ts";
import { freightFunctions } from "./freight.ts";
import { type Answers, answerTo, type Call, expectName, READERS } from "./reads.ts";
import { Secrets } from "./secrets.ts";
import { SEMVER_FUNCTIONS } from "./semver.ts";
import type { TemplateEnvironment } from "./template.ts";
import { textFunctions } from "./text.ts";

/** Plain data, so that it can be sent to a worker. */
export interface ProjectScope {
  readonly freight: readonly FreightReference[];
  /** See `freightFunctions`. */
  readonly offers?: readonly FreightReference[];
  readonly answers: Answers;
  readonly now: number;
}

/** Every function but those about earlier steps. Evaluate in it inside `untilRead`. */
export function projectEnvironment(
  { freight, offers, answers, now }: ProjectScope,
  secrets = new Secrets(),
): TemplateEnvironment {
  function read(reader: Call["reader"], name: string): Value {
    if (reader === "freightMetadata" || reader === "freightStatus" || reader === "stageMetadata")
      return storedValue(answerTo({ reader, name: expectName(name) }, answers));
    const data = answerTo({ reader, name }, answers) as Readonly<Record<string, string>>;
    if (reader === "secret" || reader === "sharedSecret") secrets.add(data);
    return new TextMap(Object.entries(data));
  }
  const readers = READERS.map(
    (reader) => [reader, define([parameters.text], types.ANY, ([name]) => read(reader, name))] as const,
  );

  return {
    now,
    secrets,
    variables: { secrets: { type: types.MAP, value: new LazyMap((name) => read("secret", name)) } },
    functions: {
      ...textFunctions(),
      ...SEMVER_FUNCTIONS,
      ...freightFunctions(freight, offers),
      ...Object.fromEntries(readers),
    },
  };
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
  projectEnvironment({ freight: [], answers: new Map(), now: 0 }).functions ?? {},
);
