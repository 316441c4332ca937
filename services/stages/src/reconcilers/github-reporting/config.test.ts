import { expect, test } from "@jest/globals";
import { deploymentAt, repositoryOn } from "./addresses.ts";
import { GITHUB_COM, readConfig } from "./config.ts";
import { configureReporting } from "./index.ts";

const app = { GITHUB_APP_ID: "7", GITHUB_APP_INSTALLATION_ID: "42", GITHUB_APP_PRIVATE_KEY: "hunter2" };
const hostAt = (GITHUB_ENTERPRISE_URL) => readConfig({ GITHUB_TOKEN: "t", GITHUB_ENTERPRISE_URL }).host;
const enterprise = hostAt("https://git.example.com");
const shop = { owner: "acme", repo: "shop" };

test("a token wins over an App", () => {
  expect(readConfig({ ...app, GITHUB_TOKEN: "t\r\n" }).credentials).toEqual({ kind: "token", token: "t" });
});

test.each([
  [{ GITHUB_TOKEN: "" }, "info", "neither GITHUB_TOKEN nor a GitHub App"],
  [{ ...app, GITHUB_APP_ID: "" }, "error", "also needs GITHUB_APP_ID"],
  [{ ...app, GITHUB_APP_INSTALLATION_ID: "x" }, "error", "GITHUB_APP_INSTALLATION_ID is not a number"],
  [app, "error", "GITHUB_APP_PRIVATE_KEY is not a private key"],
  [{ GITHUB_TOKEN: "t", GITHUB_ENTERPRISE_URL: "git.example.com" }, "error", "GITHUB_ENTERPRISE_URL"],
  [{ GITHUB_TOKEN: "t", GITHUB_ENTERPRISE_URL: "https://me:hunter2@git.example.com" }, "error", "no user"],
])("with %j reporting is off, and says why once", (env, level, why) => {
  const lines = [];
  expect(configureReporting(env, { [level]: (line) => lines.push(line) })).toBeUndefined();
  expect(lines).toEqual([expect.stringContaining(why)]);
  expect(lines[0]).not.toContain("hunter2");
});

test.each([
  [undefined, "https://api.github.com", "github.com"],
  ["https://git.example.com/", "https://git.example.com/api/v3", "git.example.com"],
  ["https://git.example.com:8443/api/v3/\n", "https://git.example.com:8443/api/v3", "git.example.com"],
  ["https://acme.ghe.com", "https://api.acme.ghe.com", "acme.ghe.com"],
])("the Enterprise URL %j has its API at %s", (url, apiUrl, hostname) => {
  expect(hostAt(url)).toEqual({ apiUrl, hostname });
});

test.each([
  ["https://api.github.com/repos/acme/shop/deployments/7", true, true],
  ["https://git.example.com/api/v3/repos/acme/shop/deployments/7", false, true],
  ["https://api.github.com.example.com/repos/acme/shop/deployments/7", false, false],
  ["https://api.github.com@example.com/repos/acme/shop/deployments/7", false, false],
  ["https://api.github.com/repos/acme/..%2F..%2Fuser/deployments/7", false, false],
  ["https://api.github.com/repos/acme/../deployments/7", false, false],
  ["https://api.github.com/repos/acme/shop/deployments/99999999999999999999", false, false],
  ["7", false, false],
])("%s names a deployment on github.com: %j, on Enterprise: %j", (url, ...expected) => {
  expect([GITHUB_COM, enterprise].map((host) => deploymentAt(url, host))).toEqual(
    expected.map((is) => (is ? { ...shop, deployment_id: 7 } : undefined)),
  );
});

test.each([
  ["https://github.com/acme/shop", true, true],
  ["git@github.com:acme/shop.git", true, true],
  ["ssh://git@git.example.com:2222/acme/shop.git", false, true],
  ["https://git.example.com/acme/shop.git/", false, true],
  ["https://gitlab.com/acme/shop", false, false],
  ["https://github.com/acme", false, false],
  ["https://github.com/acme/shop/tree", false, false],
])("%s names a repository on github.com: %j, on Enterprise: %j", (url, ...expected) => {
  expect([GITHUB_COM, enterprise].map((host) => repositoryOn(url, host))).toEqual(
    expected.map((is) => (is ? shop : undefined)),
  );
});
