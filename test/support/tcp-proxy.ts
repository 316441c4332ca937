import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** A TCP proxy to a port on loopback, whose connections can freeze: open, but carrying nothing. */
export async function tcpProxy(targetPort: number) {
  const sockets = new Set<Socket>();
  let frozen = false;

  function relay(from: Socket, to: Socket) {
    sockets.add(from);
    from.on("data", (bytes) => to.write(bytes));
    from.on("error", () => {}).on("close", () => to.destroy());
    from.on("close", () => sockets.delete(from));
    if (frozen) from.pause();
  }

  const server = createServer((client) => {
    const target = connect(targetPort, "127.0.0.1");
    relay(client, target);
    relay(target, client);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  return {
    port: (server.address() as AddressInfo).port,
    freeze() {
      frozen = true;
      for (const socket of sockets) socket.pause();
    },
    /** What was sent meanwhile arrives after all. */
    thaw() {
      frozen = false;
      for (const socket of sockets) socket.resume();
    },
    /** New connections work again. The frozen ones stay frozen, as when a NAT has forgotten them. */
    admit() {
      frozen = false;
    },
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
