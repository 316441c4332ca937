// The guest's network is QEMU's own. Nothing leads out of it but these forwards, each to a port on loopback.
import { API_SERVICE_IP } from "../../cluster/node/control-plane.ts";

export const SHELL_PORT = 2323;

/** From an address in the guest to a port here. */
export const FORWARDS = {
  api: { address: `${API_SERVICE_IP}:443`, port: 6443 },
  nats: { address: "10.96.0.4:4222", port: 4222 },
  registry: { address: "10.96.0.5:5000" },
  analysis: { address: "10.96.0.6:8443", port: 8443 },
};

export function netdev(busybox: string, registryPort: number) {
  const forwards = Object.values({ ...FORWARDS, registry: { ...FORWARDS.registry, port: registryPort } });
  return [
    "user,id=net,restrict=on,ipv6=off,net=10.96.0.0/24",
    `hostfwd=tcp:127.0.0.1:${SHELL_PORT}-10.96.0.15:23`,
    // Only a forward to a command takes more than one connection.
    ...forwards.map(({ address, port }) => `guestfwd=tcp:${address}-cmd:'${busybox}' nc 127.0.0.1 ${port}`),
  ].join(",");
}
