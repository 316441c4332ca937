import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { Writable } from "node:stream";
import { type KubeConfig, PortForward } from "@kubernetes/client-node";
import { messageOf } from "@slipway/async";

export interface Tunnel {
  /** On loopback. */
  readonly address: string;
  /** Why the last connection did not get through. */
  readonly lastError: string | undefined;
  close(): void;
}

export interface TunnelEnd {
  readonly namespace: string;
  readonly port: number;
  /** Called for each connection, so that a tunnel outlives its pod. */
  readonly pod: () => Promise<string>;
}

/** As `kubectl port-forward`. */
export async function openTunnel(config: KubeConfig, { namespace, port, pod }: TunnelEnd): Promise<Tunnel> {
  const forwarder = new PortForward(config);
  const sockets = new Set<Socket>();
  let lastError: string | undefined;

  async function carry(socket: Socket): Promise<void> {
    const complaints = new Writable({
      write(chunk: Buffer, _encoding, done) {
        if (chunk.length > 0) lastError = chunk.toString();
        done();
      },
    });
    const opened = await forwarder.portForward(namespace, await pod(), [port], socket, complaints, socket);
    if (typeof opened === "function") return;
    lastError = undefined;
    opened.on("close", () => socket.end());
    if (socket.destroyed) opened.terminate();
    else socket.on("close", () => opened.terminate());
  }

  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => socket.destroy());
    carry(socket).catch((error: unknown) => {
      lastError = messageOf(error);
      socket.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    get lastError() {
      return lastError;
    },
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
