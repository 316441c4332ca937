import { afterEach } from "@jest/globals";
import { type Metric, Secret } from "@slipway/resources";
import { metric } from "./builders.ts";
import { Harness } from "./harness.ts";
import { type Handler, startServer, type TestServer } from "./server.ts";

const servers: TestServer[] = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

/** A stand-in for a vendor's API, for one test. */
export async function vendor(handle: Handler) {
  servers.push(await startServer(handle));
  return servers.at(-1)!;
}

const originalEnv = { ...process.env };
afterEach(() => void (process.env = { ...originalEnv }));

/** A stand-in for all of AWS, and an environment in which the SDK can find no other. */
export async function inAws(handle: Handler) {
  const server = await vendor(handle);
  process.env = {
    SLIPWAY_ALLOW_LOOPBACK: "127.0.0.1",
    AWS_REGION: "eu-west-1",
    AWS_ENDPOINT_URL: server.url,
    AWS_ACCESS_KEY_ID: "AKIDOWN",
    AWS_SECRET_ACCESS_KEY: "s3cret",
    AWS_SESSION_TOKEN: "session-s3cret",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: "/nonexistent",
    AWS_SHARED_CREDENTIALS_FILE: "/nonexistent",
  };
  return server;
}

/** Takes one measurement through the reconciler. `secrets` are by `namespace/name`. */
export async function measured(
  fields: Partial<Metric>,
  secrets: Record<string, Record<string, string>> = {},
) {
  const harness = new Harness({ metrics: [metric({ consecutiveErrorLimit: 0, ...fields })] });
  for (const [key, entries] of Object.entries(secrets)) {
    const [namespace, name] = key.split("/");
    const data = Object.fromEntries(Object.entries(entries).map(([entry, value]) => [entry, btoa(value)]));
    harness.api.apply(Secret, { namespace, name }, { data });
  }
  await harness.finish();
  const shown = JSON.stringify([harness.run, harness.events, harness.logged]);
  return { ...harness.result!.measurements!.at(-1)!, result: harness.result!, shown };
}
