import { expect, test } from "@jest/globals";
import { hostSettings, readSettings } from "./config.ts";
import { serverTls } from "./grpc/tls.ts";

const read = (args: string[], env: NodeJS.ProcessEnv = {}) =>
  readSettings("slipway", hostSettings, args, { SLIPWAY_NATS_URL: "nats://127.0.0.1:4222", ...env });

test("a flag outranks a variable, which outranks the default unless it is empty", () => {
  const env = { SLIPWAY_LOG_LEVEL: "warn", SLIPWAY_PLAINTEXT: "true", SLIPWAY_NAMESPACE: "" };
  expect(read(["--log-level=debug", "--listen", "[::1]:1"], env)).toMatchObject({
    logLevel: "debug",
    listen: "[::1]:1",
    plaintext: true,
    namespace: "slipway-system",
  });
});

test.each([
  [{ SLIPWAY_NATS_URL: "" }, "--nats-url (SLIPWAY_NATS_URL): is required"],
  [{ SLIPWAY_LISTEN: "8443" }, "--listen (SLIPWAY_LISTEN): must be HOST:PORT"],
  [
    { SLIPWAY_METRICS_LISTEN: "127.0.0.1:65536" },
    "--metrics-listen (SLIPWAY_METRICS_LISTEN): must be HOST:PORT",
  ],
  [{ SLIPWAY_PLAINTEXT: "perhaps" }, "--plaintext (SLIPWAY_PLAINTEXT): must be true or false"],
  [{ SLIPWAY_LISTEN: "x", SLIPWAY_LOG_LEVEL: "loud" }, /--listen .*; --log-level /],
])("%j is refused, by name", (env, message) => {
  expect(() => read([], env)).toThrow(message);
});

test("a bad NATS URL is not repeated, since it may hold a password", () => {
  expect(() => read(["--nats-url=http://user:hunter2@127.0.0.1"])).toThrow(
    new Error("--nats-url (SLIPWAY_NATS_URL): must be nats:// or tls:// URLs, separated by commas"),
  );
});

test.each([
  [[], "give --tls-cert-file and --tls-key-file, or --plaintext"],
  [["--tls-cert-file=absent.crt", "--tls-key-file=absent.key"], "--tls-cert-file: ENOENT"],
])("%j does not fall back to plaintext", (args, message) => {
  expect(() => serverTls(read(args))).toThrow(message);
});
