import { expect, test } from "@jest/globals";
import { inheritable } from "./child-env.ts";

test("of the caller's Slipway settings, only the log level and the timers' scale are passed on", () => {
  const kept = { HOME: "/home/me", SLIPWAY_LOG_LEVEL: "debug", SLIPWAY_OUTAGE_TIMER_SCALE: "0.5" };
  expect(inheritable({ ...kept, SLIPWAY_TOKEN: "t", KUBECONFIG: "production", ETCD_NAME: "n" })).toEqual(
    kept,
  );
});

test.each([
  [undefined, false],
  ["", false],
  ["https://github.example.com", false],
  ["http://127.0.0.1.example.com", false],
  ["http://127.0.0.1@example.com", false],
  ["http://127.0.0.1:8080", true],
  ["http://[::1]:8080/", true],
])("with GitHub at %j, its credentials are passed on: %j", (GITHUB_ENTERPRISE_URL, isPassedOn) => {
  const env = { GITHUB_ENTERPRISE_URL, GITHUB_TOKEN: "t", GITHUB_APP_PRIVATE_KEY: "k" };
  expect(inheritable(env)).toEqual(isPassedOn ? env : {});
});
