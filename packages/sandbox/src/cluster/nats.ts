import { natsPermissions } from "@slipway/install";
import { SERVICE_NAMES, type ServiceName } from "@slipway/resources";
import type { Layout } from "./layout.ts";
import { address, HOST, type NatsServer, type Plan } from "./plan.ts";
import type { ProcessSpec } from "./process-spec.ts";

/** The services log in, and have the rights that they have in a cluster. A client that does not log in has every right. */
export function natsConfig({ natsPasswords }: Plan): object {
  const users = SERVICE_NAMES.map((user) => ({
    user,
    password: natsPasswords[user],
    permissions: natsPermissions(user),
  }));
  return {
    max_payload: 8 * 2 ** 20,
    authorization: { users: [...users, { user: "admin" }] },
    no_auth_user: "admin",
  };
}

export function natsUrlFor(service: ServiceName, { nats, natsPasswords }: Plan): string {
  return nats
    .map(({ ports }) => `nats://${service}:${natsPasswords[service]}@${address(ports.client)}`)
    .join();
}

export function natsProcess(layout: Layout, { tools, nats }: Plan, { name, ports }: NatsServer): ProcessSpec {
  const routeTo = (port: number): string => `nats://${address(port)}`;
  const clustering = [
    "--cluster_name=slipway",
    `--cluster=${routeTo(ports.routes)}`,
    `--routes=${nats.map((each) => routeTo(each.ports.routes)).join()}`,
  ];
  return {
    name,
    command: [
      tools["nats-server"],
      `--config=${layout.config("nats.conf")}`,
      `--name=${name}`,
      `--addr=${HOST}`,
      `--port=${ports.client}`,
      `--http_port=${ports.monitor}`,
      "--jetstream",
      `--store_dir=${layout.data(name)}`,
      ...(nats.length > 1 ? clustering : []),
    ],
    // As in the chart.
    env: { GOGC: "30" },
    readyUrls: [`http://${address(ports.monitor)}/healthz`],
  };
}
