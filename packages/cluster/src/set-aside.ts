import type { EventRecorder } from "@slipway/kube";
import {
  keyOf,
  type Kind,
  type KubeObject,
  type Ref,
  setAsideMessage,
  setAsideReason,
} from "@slipway/resources";
import type { Logger } from "pino";

/** Thrown in place of an object that is set aside, so that nothing acts on an incomplete copy by accident. */
export class SetAsideError extends Error {
  override readonly name = "SetAsideError";
  /** Private, so that logging the error does not log the object. */
  readonly #copy: KubeObject;
  readonly reason: string;

  constructor(copy: KubeObject, reason: string) {
    super(setAsideMessage(copy, reason));
    this.reason = reason;
    this.#copy = copy;
  }

  get copy(): KubeObject {
    return this.#copy;
  }
}

/** For a reader that must go on, as an abort must. It gets the marked copy, and must let nothing advance on it. */
export function evenIfSetAside<T extends KubeObject>(read: Promise<T | undefined>): Promise<T | undefined> {
  return read.catch((error: unknown) => {
    if (error instanceof SetAsideError) return error.copy as T;
    throw error;
  });
}

interface SetAsideObject {
  readonly object: KubeObject;
  readonly reason: string;
}

/** The objects that are set aside now. Each is reported once for each reason, however often it is read. */
export class SetAsideObjects {
  readonly #entries = new Map<string, SetAsideObject>();
  readonly #log: Logger;
  readonly #events: Pick<EventRecorder, "record"> | undefined;

  constructor(log: Logger, events?: Pick<EventRecorder, "record">) {
    this.#log = log;
    this.#events = events;
  }

  get all(): SetAsideObject[] {
    return [...this.#entries.values()];
  }

  add(kind: Kind, object: KubeObject, reason: string): void {
    const last = this.#entries.get(idOf(kind, object.metadata));
    this.#entries.set(idOf(kind, object.metadata), { object, reason });
    if (last?.reason === reason && last.object.metadata.uid === object.metadata.uid) return;
    this.#log.warn({ kind: kind.kind, key: keyOf(object.metadata), reason }, "an object is set aside");
    this.#events?.record(object, { type: "Warning", reason: "SetAside", message: `Set aside: ${reason}` });
  }

  /** Call it with each version that is read. A later one that is sound ends the entry. */
  note(kind: Kind, object: KubeObject): void {
    const reason = setAsideReason(object);
    if (reason !== undefined) return this.add(kind, object, reason);
    const faulty = this.#entries.get(idOf(kind, object.metadata))?.object.metadata.resourceVersion;
    if (Number(object.metadata.resourceVersion) > Number(faulty)) this.remove(kind, object.metadata);
  }

  remove(kind: Kind, ref: Ref): void {
    this.#entries.delete(idOf(kind, ref));
  }
}

function idOf({ group, kind }: Kind, ref: Ref): string {
  return `${group}/${kind}/${keyOf(ref)}`;
}
