// The part of the cluster that runs outside the guest: Kubernetes' control plane, NATS, and `analysis`.
import { once } from "node:events";
import { get } from "node:https";
import { json } from "node:stream/consumers";
import { DEFAULT_NAMESPACE } from "@slipway/resources";
import { IMAGES } from "../../cluster/node/boot.ts";
import { API_IP, kubeconfigFor, startControlPlane } from "../../cluster/node/control-plane.ts";
import { processesIn } from "../../cluster/node/processes.ts";
import { FORWARDS } from "./network.ts";
import type { Site } from "./site.ts";

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

const [repository, tag] = IMAGES.slipway.split(":");

const VALUES = {
  image: { repository, tag },
  tls: { enabled: false },
  nats: { own: { urlSecret: "nats" } },
  gateway: { replicas: 0 },
  analysis: { replicas: 0 },
  traffic: { enabled: false },
  stages: { enabled: false },
  ibu: {
    enabled: true,
    env: [{ name: "SLIPWAY_ANALYSIS_ADDRESS", value: FORWARDS.analysis.address }],
    host: {
      sysroot: "/",
      exec: ["nsenter", "--target=1", "--mount", "--"],
      rebootCommand: ["systemd-run", "--collect", "systemctl", "reboot"],
      healthCommands: [["test", "!", "-e", "/usr/lib/unhealthy"]],
    },
  },
};

/** Continues from the etcd in `dir`, if there is one. */
export async function startCluster({ tools, credentials }: Site, dir: string) {
  const processes = processesIn(dir, { ...tools, analysis: process.execPath }, { PATH: process.env.PATH });
  const { run, file, start } = processes;
  start("nats-server", { addr: "127.0.0.1", port: FORWARDS.nats.port, jetstream: true, store_dir: dir });
  const flags = [`--kubeconfig=${await startControlPlane(processes, credentials)}`, `-n${DEFAULT_NAMESPACE}`];
  const kubectl = (...args: string[]) => run("kubectl", ...flags, ...args);
  const create = (object: object) => kubectl("create", `--filename=${file("object.json", object)}`);

  /** For polling, where starting kubectl each time would take a core from the guest. */
  async function read<T>(path: string) {
    const options = { ca: credentials.ca.cert, headers: { authorization: `Bearer ${credentials.token}` } };
    const [response] = await once(get(`https://${API_IP}:${FORWARDS.api.port}${path}`, options), "response");
    return (await json(response)) as T;
  }

  async function installChart() {
    await kubectl("create", "namespace", DEFAULT_NAMESPACE);
    await kubectl(
      "create",
      "secret",
      "generic",
      "nats",
      `--from-literal=ibu=nats://${FORWARDS.nats.address}`,
    );
    await run(
      "helm",
      "install",
      "slipway",
      "deploy/chart",
      `--values=${file("values.json", VALUES)}`,
      ...flags,
    );
  }

  async function startAnalysis(allowedLoopback: string) {
    const token = async (...more: string[]) =>
      (await kubectl("create", "token", "slipway-analysis", "--duration=24h", ...more)).trim();
    const settings = {
      kubeconfig: file("analysis/kubeconfig", kubeconfigFor({ ...credentials, token: await token() })),
      "service-token-file": file("analysis/token", await token("--audience=slipway")),
      listen: `127.0.0.1:${FORWARDS.analysis.port}`,
      "nats-url": `nats://127.0.0.1:${FORWARDS.nats.port}`,
      "allow-loopback": allowedLoopback,
      "traffic-address": "none",
      "stages-address": "none",
    };
    start("analysis", settings, [process.env.TEST_CLI!, "serve", "analysis", "--plaintext"]);
  }

  return { kubectl, create, read, installChart, startAnalysis, stop: processes.killAll };
}
