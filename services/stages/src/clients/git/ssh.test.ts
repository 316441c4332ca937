import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, jest, test } from "@jest/globals";
import ssh2 from "ssh2";
import { network } from "@slipway/http/address-guard";
import { finderWith, searched, USED } from "../credentials/testing/finder.ts";
import { scratchDir } from "../../model/testing/scratch-dir.ts";
import { parseAddress } from "./address.ts";
import { withScratchRepository } from "./repository.ts";
import { withSsh } from "./ssh.ts";
import { gitServer } from "./testing/server.ts";

function newKey() {
  const path = join(scratchDir(), "key");
  spawnSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", path]);
  return { privateKey: readFileSync(path, "utf8"), publicKey: readFileSync(`${path}.pub`, "utf8").trim() };
}

/** Stands in for sshd, which needs an account to log in to. The client is the real `ssh`. */
function sshStandIn(hostKey, userKey, dir) {
  const allowed = ssh2.utils.parseKey(userKey.privateKey);
  return new ssh2.Server({ hostKeys: [hostKey.privateKey] }, (client) => {
    client.on("error", () => {});
    client.on("authentication", (login) => {
      const known = login.method === "publickey" && login.key.data.equals(allowed.getPublicSSH());
      const proven = known && (!login.signature || allowed.verify(login.blob, login.signature) === true);
      return proven ? login.accept() : login.reject(["publickey"]);
    });
    client.on("session", (openSession) =>
      openSession().on("exec", (openChannel) => {
        const [channel, git] = [openChannel(), spawn("git", ["upload-pack", dir])];
        channel.pipe(git.stdin).on("error", () => {});
        git.stdout.pipe(channel, { end: false });
        git.on("close", (code) => {
          channel.exit(code);
          channel.end();
        });
      }),
    );
  });
}

const hasSsh = process.env.CI || spawnSync("ssh", ["-V"]).status === 0;
(hasSsh ? describe : describe.skip)("git over SSH (needs ssh)", () => {
  let hostKey, userKey, repository, server, port;
  beforeAll(async () => {
    [hostKey, userKey] = [newKey(), newKey()];
    repository = await (await gitServer()).createRepository("repo", { a: "1" });
    server = sshStandIn(hostKey, userKey, repository.dir);
    await once(server.listen(0, "127.0.0.1"), "listening");
    port = server.address().port;
  });
  afterAll(() => void server.close());
  afterEach(() => void jest.restoreAllMocks());

  const known = (host = "127.0.0.1", key = hostKey) => `[${host}]:${port} ${key.publicKey}`;
  const resolvingTo = (address) => jest.spyOn(network, "resolve").mockResolvedValue([{ address, family: 4 }]);

  function fetchMain(fields, host = "127.0.0.1") {
    const credential = { kind: "ssh", privateKey: userKey.privateKey, ...fields };
    const { signal } = new AbortController();
    const access = { findCredential: async () => credential, signal, scratchDir: join(scratchDir(), "a b") };
    return withScratchRepository({ repoURL: `ssh://git@${host}:${port}/repo` }, access, async (clone) => {
      const head = await clone.fetchBranch("main");
      expect(readdirSync(clone.options.gitDir).filter((name) => name.startsWith("ssh-"))).toEqual([]);
      return head;
    });
  }

  test("logs in with the given key, however it was saved", async () => {
    const privateKey = userKey.privateKey.trim().replaceAll("\n", "\r\n");
    expect(await fetchMain({ privateKey, knownHosts: `${known()}\r\n` })).toBe(await repository.head());
    await expect(fetchMain({ ...newKey(), knownHosts: known() })).rejects.toThrow("Permission denied");
  });

  test("names the Secret whose key was refused, or where one was looked for", async () => {
    const repoURL = `ssh://git@127.0.0.1:${port}/repo`;
    const fetchWith = (data?) => {
      const { signal } = new AbortController();
      const access = { findCredential: finderWith("git", data), signal, scratchDir: scratchDir() };
      return withScratchRepository({ repoURL }, access, (clone) => clone.fetchBranch("main"));
    };
    await expect(
      fetchWith({ repoURL, sshPrivateKey: newKey().privateKey, sshKnownHosts: known() }),
    ).rejects.toThrow(USED);
    await expect(fetchWith()).rejects.toThrow(searched("git"));
  });

  test("refuses an unknown host, and says how to give its key", async () => {
    const advice = `is not known. Get the right key from the server's administrator, and put the line "[127.0.0.1]:${port} KEY-TYPE KEY" under sshKnownHosts`;
    await expect(fetchMain({})).rejects.toThrow(advice);
    await expect(fetchMain({ knownHosts: known("other.example") })).rejects.toThrow(advice);
  });

  test("refuses a host whose key is another", async () => {
    await expect(fetchMain({ knownHosts: known("127.0.0.1", newKey()) })).rejects.toThrow(
      "differs from the one that is known",
    );
  });

  test("connects to the address that was checked, and knows the host by its name", async () => {
    const knownHosts = known("localhost");
    expect(await fetchMain({ knownHosts }, "localhost")).toBe(await repository.head());
    // If ssh resolved the name again, it would find the server.
    resolvingTo("127.0.0.3");
    await expect(fetchMain({ knownHosts }, "localhost")).rejects.toThrow("127.0.0.3");
    jest.spyOn(network, "isLinkLocal").mockReturnValue(true);
    await expect(fetchMain({ knownHosts }, "localhost")).rejects.toThrow("the address is link-local");
  });

  const GITHUB = [
    "SHA256:+DiY3wvvV6TuJJhbpZisF/zLDA0zPMSvHdkr4UvCOqU",
    "SHA256:p2QAMXNIC1TJYWeIOttrVc98/R1BUFWu3/LiyKgUfQM",
    "SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s",
  ];
  const GITLAB = [
    "SHA256:eUXGGm1YGsMAS7vkcx6JOJdOGHPem5gQp4taiCfCLB8",
    "SHA256:HbW3g8zUjNSksFbqTiUWPWg2Bq1x8xdGUrliXFzSnUw",
    "SHA256:ROQFvPThGrW4RuWLoL9tq9I9zJ42fK4XywyRtbOz/EQ",
  ];
  const BITBUCKET = [
    "SHA256:ybgmFkzwOSotHTHLJgHO0QN8L0xErw6vd0VhFA9m3SM",
    "SHA256:FC73VB6C4OQLSCrjEayhMp9UMxS97caD/Yyi2bhW/J0",
  ];

  // Nothing connects here: ssh-keygen looks the host up in the file that ssh would be given.
  test.each([
    ["git@GitHub.com:org/repo", GITHUB],
    ["ssh://git@ssh.github.com:443/org/repo", GITHUB],
    ["ssh://git@gitlab.com:22/org/repo", GITLAB],
    ["git@bitbucket.org:org/repo", BITBUCKET],
  ])("the keys trusted for %s have the vendor's published fingerprints", async (url, fingerprints) => {
    resolvingTo("127.0.0.1");
    const listing = await withSsh(parseAddress(url), undefined, scratchDir(), async (env) => {
      const args = ["-l", "-F", env.SLIPWAY_SSH_HOST, "-f", env.SLIPWAY_SSH_KNOWN_HOSTS];
      return spawnSync("ssh-keygen", args, { encoding: "utf8" }).stdout;
    });
    expect(listing.match(/SHA256:\S+/g)).toEqual(fingerprints);
  });
});
