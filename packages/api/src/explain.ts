// The ExplainService, through which each service contributes to `slipway why`.
import type { ExplainServiceService, Finding, Remedy, Subject } from "./gen/slipway/why/v1/why.ts";
import { type Kind, type KubeObject, type Ref, setAsideReason } from "@slipway/resources";
import { ServerError, type ServiceImplementation, Status } from "nice-grpc";
import { invalidArgument } from "./errors.ts";
import { explainedObject } from "./requests.ts";

/** Where one object stands. */
export interface Explanation {
  readonly state: "Settled" | "Moving" | "Waiting" | "Stuck";
  /** Continues a sentence that starts with the object's kind and name. */
  readonly message: string;
  readonly remedies?: readonly Remedy[];
  /** Other objects in which the cause may lie, the likeliest first. */
  readonly next?: readonly Subject[];
  /** The part of this object that is the cause. */
  readonly part?: (Explanation & { readonly subject: Subject }) | undefined;
}

export interface Explainer<T extends KubeObject = KubeObject> {
  readonly kind: Kind<T>;
  /** The subject's kind, if the explainer covers only one aspect of the object, such as a Rollout's route. */
  readonly as?: string;
  explain(object: T): Explanation | Promise<Explanation>;
}

const MAX_MESSAGE_LENGTH = 2000;

export function explainer<T extends KubeObject>(
  kind: Kind<T>,
  explain: Explainer<T>["explain"],
): Explainer<T> {
  return { kind, explain };
}

/** `read` should be live, so that a caller who has just changed an object is not shown its old state. */
export function explainService(
  read: (kind: Kind, ref: Ref) => Promise<KubeObject | undefined>,
  explainers: readonly Explainer[],
): ServiceImplementation<ExplainServiceService> {
  return {
    async explain(request) {
      const { subject, kind, ref } = explainedObject(request.subject);
      const found = explainers.find((each) => (each.as ?? each.kind.kind) === subject.kind);
      if (found === undefined)
        throw invalidArgument(`this service does not explain the kind "${subject.kind}"`);

      const object = await read(kind, ref);
      const where = kind.namespaced ? ` in namespace "${ref.namespace}"` : "";
      if (object === undefined)
        throw new ServerError(Status.NOT_FOUND, `there is no ${kind.kind} "${ref.name}"${where}`);
      const explanation = explainSetAside(object) ?? (await found.explain(object));
      const findings = findingsOf({ ...explanation, subject: { kind: subject.kind, ...ref } });
      return { findings, next: [...(explanation.next ?? [])] };
    },
  };
}

/** A subject in the same namespace as the object. */
export function siblingSubject({ metadata }: KubeObject, kind: string, name: string): Subject {
  return { kind, namespace: metadata.namespace ?? "", name };
}

/** A command to run in the object's namespace. */
export function commandRemedy({ metadata }: KubeObject, words: readonly string[], effect: string): Remedy {
  return {
    command: shellCommand([...words, ...(metadata.namespace ? ["-n", metadata.namespace] : [])]),
    effect,
  };
}

/** Each word is quoted for the shell, since users choose some of them. */
export function shellCommand(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w./=:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}

/** `: cause`, or nothing if there is no cause. */
export function causeSuffix(cause: string | undefined): string {
  return cause ? `: ${cause}` : "";
}

export function heldByStaleBus(slipwayNamespace: string): Explanation {
  const command = `kubectl get pods -n ${slipwayNamespace}`;
  return {
    state: "Stuck",
    message: "is held because the bus is stale: nothing advances until NATS and the gateway are back",
    remedies: [{ command, effect: "see which of the two is down" }],
  };
}

export function handledByAnother(reason: string): Explanation {
  return { state: "Waiting", message: `is left to another controller${causeSuffix(reason)}` };
}

function explainSetAside(object: KubeObject): Explanation | undefined {
  const reason = setAsideReason(object);
  if (reason === undefined) return undefined;
  const edit = ["kubectl", "edit", object.kind.toLowerCase(), object.metadata.name];
  return {
    state: "Stuck",
    message: `is set aside: ${reason}`,
    remedies: [commandRemedy(object, edit, "fix it")],
  };
}

function findingsOf({
  subject,
  state,
  message,
  remedies = [],
  part,
}: NonNullable<Explanation["part"]>): Finding[] {
  const finding = { subject, state, message: message.slice(0, MAX_MESSAGE_LENGTH), remedies: [...remedies] };
  return [finding, ...(part ? findingsOf(part) : [])];
}
