import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll } from "@jest/globals";
import { Connection } from "@slipway/api";
import type { TestSandbox } from "./sandbox.ts";

const open: Connection[] = [];
afterAll(() => open.forEach((connection) => connection.close()));

/** By default as the administrator, through the gateway. It is closed when the test file ends. */
export function connect(sandbox: TestSandbox, token = sandbox.env.SLIPWAY_TOKEN, service = "gateway") {
  const connection = new Connection({
    address: `127.0.0.1:${sandbox.process(service).ports.grpc}`,
    ca: readFileSync(sandbox.env.SLIPWAY_CA_FILE),
    token: () => token,
    timeoutMs: 60_000,
  });
  open.push(connection);
  return connection;
}

/** The token with which one of Slipway's services calls the others. */
export function serviceToken({ dir }: TestSandbox, service: string) {
  return readFileSync(join(dir, `state/keys/${service}.token`), "utf8").trim();
}
