import { connect } from "node:net";
import { SHELL_PORT } from "./network.ts";

const GREETING = "ready\n";
const GREETING_TIMEOUT_MS = 15_000;

/** The output goes through a pipe, since SELinux does not let every program write to a socket. */
const wrapped = (script: string) =>
  `{ (set -eo pipefail\n${script}\n); echo "exit $?"; } </dev/null 2>&1 | cat; exit\n`;

/** Runs a bash script as root in the guest, and gives what it printed. It throws if a command fails. */
export async function inGuest(script: string, timeoutMs = 300_000): Promise<string> {
  const socket = connect(SHELL_PORT, "127.0.0.1").setEncoding("utf8");
  socket.setTimeout(GREETING_TIMEOUT_MS, () =>
    socket.destroy(new Error(`the guest did not answer: ${script}`)),
  );

  let received = "";
  for await (const text of socket) {
    received += text;
    // QEMU accepts a connection even while the guest is down, and would deliver the script much later.
    if (received === GREETING) socket.setTimeout(timeoutMs).write(wrapped(script));
  }

  const [, output = received, code] = /^ready\n([^]*)exit (\d+)\n$/.exec(received) ?? [];
  if (code !== "0") throw new Error(`in the guest, ${script}\nended with ${code ?? "no code"}: ${output}`);
  return output.trim();
}
