import { ExprError } from "@slipway/expr";
import {
  ConfigMap,
  Freight,
  KARGO,
  type Kind,
  type KubeObject,
  type Ref,
  Secret,
  Stage,
} from "@slipway/resources";
import { type Answers, type Call, type Evaluated, keyOfCall } from "./reads.ts";

/** Where a Project's expressions find their objects. */
export interface Sources {
  readonly project: string;
  readonly sharedNamespace: string;
  readonly read: <T extends KubeObject>(kind: Kind<T>, ref: Ref) => Promise<T | undefined>;
}

const MAX_READS = 100;
/** All that has been read is copied to the worker each time. */
const MAX_MIB = 8;

/** Runs an evaluation, as often as it takes to read all that it asks for. Each object is read once, into `answers`. */
export async function withReads<T>(
  sources: Sources,
  evaluate: (answers: Answers) => Evaluated<T> | Promise<Evaluated<T>>,
  answers = new Map<string, unknown>(),
): Promise<T> {
  for (let size = 0; ;) {
    const evaluated = await evaluate(answers);
    if ("value" in evaluated) return evaluated.value;
    if (answers.size >= MAX_READS) throw new ExprError(`more than ${MAX_READS} objects are read`);

    const data = (await dataFor(evaluated.needs, sources)) ?? null;
    size += JSON.stringify(data).length;
    if (size > MAX_MIB << 20) throw new ExprError(`more than ${MAX_MIB} MiB of objects are read`);
    answers.set(keyOfCall(evaluated.needs), data);
  }
}

async function dataFor(
  { reader, name }: Call,
  { project, sharedNamespace, read }: Sources,
): Promise<unknown> {
  const [own, shared] = [
    { namespace: project, name },
    { namespace: sharedNamespace, name },
  ];
  switch (reader) {
    case "secret":
      return decoded(await read(Secret, own));
    case "sharedSecret": {
      const secret = await read(Secret, shared);
      // The other shared Secrets are credentials, which a Project may use and not read.
      return secret?.metadata.labels?.[KARGO.credentialType] === "generic" ? decoded(secret) : {};
    }
    case "configMap":
      return (await read(ConfigMap, own))?.data ?? {};
    case "sharedConfigMap":
      return (await read(ConfigMap, shared))?.data ?? {};
    case "freightMetadata":
      return (await read(Freight, own))?.status?.metadata;
    case "freightStatus": {
      const freight = await read(Freight, own);
      return freight && (freight.status ?? {});
    }
    case "stageMetadata":
      return (await read(Stage, own))?.status?.metadata;
  }
}

function decoded(secret: Secret | undefined): Record<string, string> {
  return Object.fromEntries(
    Object.entries(secret?.data ?? {}).map(([key, value]) => [key, Buffer.from(value, "base64").toString()]),
  );
}
