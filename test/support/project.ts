import { randomBytes } from "node:crypto";
import { type FreightContents, Project } from "@slipway/resources";
import { freightId } from "../../services/stages/src/model/freight-identity.ts";
import { Namespace } from "./namespace.ts";
import type { TestSandbox } from "./sandbox.ts";
import { eventually } from "./wait.ts";

/** The namespace of a fresh Project that is ready. */
export async function createProject(sandbox: TestSandbox): Promise<Namespace> {
  const name = `project-${randomBytes(4).toString("hex")}`;
  await sandbox.client.create(Project, { metadata: { name } });
  const namespace = new Namespace(sandbox, name);
  await namespace.expectToReach(Project, name, {
    status: { conditions: [{ type: "Ready", status: "True" }] },
  });
  await eventually(() =>
    sandbox.client.call({ method: "GET", path: `/api/v1/namespaces/${name}/serviceaccounts/default` }),
  );
  return namespace;
}

/** Freight under the name that the Warehouse of this name would give it. */
export function freightDraft(warehouse: string, contents: FreightContents) {
  const origin = { kind: "Warehouse", name: warehouse } as const;
  return { metadata: { name: freightId(origin, contents) }, origin, ...contents };
}
