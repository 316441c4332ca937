import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@jest/globals";
import { run } from "@slipway/programs";
import { kubeconfigFor } from "../../cluster/node/control-plane.ts";
import { eventually } from "../../support/wait.ts";
import { type Cluster, startCluster } from "./cluster.ts";
import { Machine } from "./machine.ts";
import { FORWARDS } from "./network.ts";
import { inGuest } from "./shell.ts";
import type { Site } from "./site.ts";

/** For any one step. Under emulation, on a busy machine, the longest take several minutes. */
export const STEP_MS = 900_000;

/** Runs a command that would otherwise end the shell before it has given its exit code. */
const AFTER_ANSWERING = "systemd-run --on-active=1 --timer-property=AccuracySec=1ms";

const KUBELET = {
  apiVersion: "kubelet.config.k8s.io/v1beta1",
  kind: "KubeletConfiguration",
  containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
  cgroupDriver: "cgroupfs",
  enableServer: false,
  makeIPTablesUtilChains: false,
  resolvConf: "",
  volumePluginDir: "/var/lib/kubelet/volume-plugins",
  localStorageCapacityIsolation: false,
};

/** A machine and the cluster that it is the one node of. Their whole state is `disk.img` and `etcd` in `dir`. */
export class Node {
  readonly #dir: string;
  readonly machine: Machine;
  readonly cluster: Cluster;

  private constructor(site: Site, dir: string, cluster: Cluster) {
    const { tools, netdev, programsDisk } = site;
    const files = { disk: join(dir, "disk.img"), consoleLog: join(dir, "console.log") };
    this.#dir = dir;
    this.machine = new Machine({ qemu: tools["qemu-system-x86_64"], netdev, programsDisk, ...files });
    this.cluster = cluster;
  }

  /** Starts from copies of these files. */
  static async start(site: Site, dir: string, state: string[]) {
    mkdirSync(dir);
    await run("cp", ["--archive", "--sparse=always", ...state, dir]);
    const node = new Node(site, dir, await startCluster(site, dir));
    node.machine.powerOn();
    return node;
  }

  /** Waits until a boot other than this one has finished, and gives its id. */
  bootId(otherThan?: string) {
    return eventually(async () => {
      const id = await inGuest(
        "systemctl is-active --quiet multi-user.target; cat /proc/sys/kernel/random/boot_id",
        15_000,
      );
      expect(id).not.toBe(otherThan);
      return id;
    }, STEP_MS);
  }

  async join({ credentials }: Site) {
    const kubeconfig = kubeconfigFor(credentials, `https://${FORWARDS.api.address}`);
    await this.bootId();
    await inGuest(`
      echo edge > /etc/hostname
      hostname edge
      mkdir /etc/kubernetes
      echo '${JSON.stringify(kubeconfig)}' > /etc/kubernetes/kubeconfig
      echo '${JSON.stringify(KUBELET)}' > /etc/kubernetes/kubelet.json
      for image in /usr/lib/node/images/*; do ctr --namespace=k8s.io images import $image; done
      systemctl start kubelet`);
  }

  async reboot() {
    const before = await this.bootId();
    await inGuest(`${AFTER_ANSWERING} systemctl reboot`);
    await this.bootId(before);
  }

  /** Gives the files from which copies of it can start. */
  async shutDown() {
    await inGuest(`${AFTER_ANSWERING} systemctl poweroff`);
    await eventually(() => expect(this.machine.isOn).toBe(false), STEP_MS);
    await this.stop();
    return ["disk.img", "etcd"].map((name) => join(this.#dir, name));
  }

  async stop() {
    await this.machine.cutPower();
    await this.cluster.stop();
  }
}
