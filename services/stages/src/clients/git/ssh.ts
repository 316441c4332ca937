import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { checkedAddresses } from "@slipway/http";
import { ProgramError } from "@slipway/programs";
import type { Credential } from "../credentials/credential.ts";
import type { Address } from "./address.ts";
import { PUBLISHED_HOST_KEYS } from "./host-keys.ts";

/** ssh also reads the operator's /etc/ssh/ssh_known_hosts. */
const COMMAND = [
  `ssh -F ${devNull} -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=30 -o LogLevel=ERROR`,
  `-o "HostName=$SLIPWAY_SSH_ADDRESS" -o "Port=$SLIPWAY_SSH_PORT" -o "HostKeyAlias=$SLIPWAY_SSH_HOST"`,
  `-o StrictHostKeyChecking=yes -o UpdateHostKeys=no -o "UserKnownHostsFile=\\"$SLIPWAY_SSH_KNOWN_HOSTS\\""`,
  `-o IdentityAgent=none -o IdentitiesOnly=yes -o "IdentityFile=\\"\${SLIPWAY_SSH_KEY:-none}\\""`,
].join(" ");

/** Gives `use` the variables with which git reaches this server, and trusts it only if its key is known. */
export async function withSsh<T>(
  { origin }: Address,
  credential: Credential | undefined,
  privateDir: string,
  use: (env: Readonly<Record<string, string>>) => Promise<T>,
): Promise<T> {
  const { hostname, port } = new URL(origin);
  // ssh is given the IP address that was checked, because a second DNS lookup could give another.
  const [checked] = await checkedAddresses(hostname, Number(port));
  if (checked === undefined) throw new Error(`${hostname} has no address`);
  const host = hostname.replace(/^\[|\]$/g, "");
  const knownAs = port === "22" ? host : `[${host}]:${port}`;
  const { privateKey, knownHosts = "" } = credential?.kind === "ssh" ? credential : {};

  const dir = await mkdtemp(join(privateDir, "ssh-"));
  async function save(name: string, text: string): Promise<string> {
    // OpenSSH reads a key only if every line, the last too, ends in a bare line feed.
    await writeFile(join(dir, name), `${text.trim().replaceAll("\r", "")}\n`, { mode: 0o600 });
    return join(dir, name);
  }
  try {
    return await use({
      GIT_SSH_VARIANT: "ssh",
      GIT_SSH_COMMAND: COMMAND,
      SLIPWAY_SSH_ADDRESS: checked.address,
      SLIPWAY_SSH_PORT: port,
      SLIPWAY_SSH_HOST: knownAs,
      SLIPWAY_SSH_KNOWN_HOSTS: await save("known_hosts", `${PUBLISHED_HOST_KEYS}\n${knownHosts}`),
      ...(privateKey !== undefined && { SLIPWAY_SSH_KEY: await save("key", privateKey) }),
    });
  } catch (error) {
    if (!(error instanceof ProgramError) || !/^Host key verification failed/m.test(error.stderr)) throw error;
    throw new ProgramError("git", error.exitCode, error.stdout, untrustedKeyMessage(knownAs, error.stderr));
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

function untrustedKeyMessage(knownAs: string, stderr: string): string {
  const reason = stderr.includes("HAS CHANGED")
    ? "differs from the one that is known, so another server may be posing as it"
    : "is not known";
  return (
    `the SSH host key of ${knownAs} ${reason}. Get the right key from the server's administrator, and put the line ` +
    `"${knownAs} KEY-TYPE KEY" under sshKnownHosts in the Secret that holds the sshPrivateKey, ` +
    "or in /etc/ssh/ssh_known_hosts of the stages service"
  );
}
