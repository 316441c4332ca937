import { afterAll } from "@jest/globals";
import { type GitServerOptions, startGitServer } from "@slipway/sandbox/servers/git";
import { NO_CREDENTIAL } from "../../credentials/testing/none.ts";

const servers = [];
afterAll(() => Promise.all(servers.map((server) => server.close())));

/** A server that lasts until the test file ends, and the `access` that has its password. */
export async function gitServer(options: GitServerOptions = {}) {
  const server = await startGitServer(options);
  servers.push(server);
  const { url, username, password } = server;
  const findCredential = async (_type, repoURL) =>
    repoURL.startsWith(`${url}/`) ? { kind: "password", username, password } : NO_CREDENTIAL;
  return { ...server, access: { findCredential, signal: new AbortController().signal } };
}

/** A new repository whose `lib` is the commit `id` of the repository at `url`. */
export async function withSubmodule(server, name, url, id) {
  const parent = await server.createRepository(name, {
    ".gitmodules": `[submodule "a.b"]\r\n path = lib\r\n url = ${url}\r\n`,
  });
  const tree = `${await parent.git(["ls-tree", "main"])}160000 commit ${id}\tlib\n`;
  const made = await parent.git([
    "commit-tree",
    "-m",
    "Link",
    (await parent.git(["mktree"], { input: tree })).trim(),
  ]);
  await parent.git(["update-ref", "refs/heads/main", made.trim()]);
  return parent;
}
