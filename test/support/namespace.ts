import { expect } from "@jest/globals";
import { type Kind, KubeEvent, type KubeObject } from "@slipway/resources";
import { slipway } from "./process.ts";
import type { TestSandbox } from "./sandbox.ts";
import { eventually } from "./wait.ts";

/** One test's namespace in a sandbox. Every read is from the API server. */
export class Namespace {
  readonly sandbox: TestSandbox;
  readonly name: string;

  constructor(sandbox: TestSandbox, name: string) {
    this.sandbox = sandbox;
    this.name = name;
  }

  create<T extends KubeObject>(kind: Kind<T>, draft): Promise<T> {
    const metadata = { ...(kind.namespaced && { namespace: this.name }), ...draft.metadata };
    return this.sandbox.client.create(kind, { ...draft, metadata });
  }

  get<T extends KubeObject>(kind: Kind<T>, name: string) {
    return this.sandbox.client.get(kind, { namespace: this.name, name });
  }

  list<T extends KubeObject>(kind: Kind<T>, labelSelector?: string) {
    return this.sandbox.client.list(kind, { namespace: this.name, labelSelector });
  }

  /** A merge patch. */
  patch<T extends KubeObject>(kind: Kind<T>, name: string, patch: object, subresource?: string) {
    return this.sandbox.client.patch(kind, { namespace: this.name, name }, patch, { subresource });
  }

  delete(kind: Kind, name: string) {
    return this.sandbox.client.delete(
      kind,
      { namespace: this.name, name },
      { propagationPolicy: "Background" },
    );
  }

  /** Waits until the object matches, as `toMatchObject` judges it, and returns it. */
  expectToReach<T extends KubeObject>(
    kind: Kind<T>,
    name: string,
    wanted: object,
    timeoutMs?: number,
  ): Promise<T> {
    return eventually(async () => {
      const object = await this.get(kind, name);
      try {
        expect(object).toMatchObject(wanted as Record<string, unknown>);
      } catch (error) {
        (error as Error).message += `\n\nstatus: ${JSON.stringify(object?.status)}`;
        throw error;
      }
      return object!;
    }, timeoutMs);
  }

  /** The Events about the object of this name, oldest first. */
  async events(name: string) {
    const events = await this.sandbox.client.list(KubeEvent, {
      namespace: this.name,
      fieldSelector: `involvedObject.name=${name}`,
    });
    return events.toSorted((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion));
  }

  /** The audit log's entries for what Slipway's services wrote here, Events aside. */
  writes() {
    return this.sandbox
      .audit()
      .filter(
        ({ user, objectRef }) => user.username.includes(":slipway-") && objectRef?.namespace === this.name,
      )
      .filter(({ objectRef }) => objectRef.resource !== "events");
  }

  kubectl(args: string[], input?: string) {
    return this.sandbox.kubectl(["--namespace", this.name, ...args], input);
  }

  slipway(...args: string[]) {
    return slipway([...args, "--namespace", this.name], { env: this.sandbox.env });
  }
}
