// Stands between the services and the real NATS, and knows its protocol well enough to tell messages apart.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** Is given each message on its way to a subscriber, and a function that sends it. */
export type Interceptor = (subject: string, deliver: () => void) => void;

export async function busProxy(targetPort: number) {
  const sockets = new Set<Socket>();
  let interceptor: Interceptor | undefined;

  const server = createServer({ noDelay: true }, (client) => {
    const nats = connect({ port: targetPort, host: "127.0.0.1", noDelay: true });
    for (const [one, other] of [
      [client, nats],
      [nats, client],
    ]) {
      sockets.add(one);
      one.on("error", () => {}).on("close", () => sockets.delete(one) && other.destroy());
    }
    client.pipe(nats);

    let unread = Buffer.alloc(0);
    nats.on("data", (bytes) => {
      unread = Buffer.concat([unread, bytes]);
      client.cork();
      for (let frame; (frame = firstFrameIn(unread)); unread = unread.subarray(frame.bytes.length)) {
        const { subject, bytes: whole } = frame;
        const deliver = () => client.write(whole);
        if (interceptor && subject) interceptor(subject, deliver);
        else deliver();
      }
      client.uncork();
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  return {
    port: (server.address() as AddressInfo).port,
    intercept: (next: Interceptor | undefined) => void (interceptor = next),
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** A message is `MSG` or `HMSG`, its subject, and last on that line the length of what follows. */
function firstFrameIn(bytes: Buffer) {
  const end = bytes.indexOf("\r\n");
  if (end < 0) return undefined;
  const words = bytes.toString("latin1", 0, end).split(" ");
  const isMessage = words[0]!.endsWith("MSG");
  const length = end + 2 + (isMessage ? Number(words.at(-1)) + 2 : 0);
  return bytes.length < length
    ? undefined
    : { subject: isMessage && words[1], bytes: bytes.subarray(0, length) };
}
