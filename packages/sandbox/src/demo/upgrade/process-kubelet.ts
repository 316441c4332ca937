import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import { messageOf, sleep } from "@slipway/async";
import { isConflict, isNotFound, type KubeClient, mergePatch } from "@slipway/kube";
import { DEFAULT_NAMESPACE, isDeleting, Pod } from "@slipway/resources";
import type { Slipway } from "../../cluster/processes.ts";
import { type Stage, statusAt } from "../../node/status.ts";
import { onExit } from "../../on-exit.ts";
import { killGroup } from "../../pids.ts";

interface Container {
  readonly child: ChildProcess;
  readonly startedAt: number;
  exitCode?: number;
}

/** The only image that this kubelet runs. */
export const LOCAL_IMAGE = "slipway:local";
const POLL_MS = 100;

/**
 * Stands in for the kubelet: it runs each pod of Slipway's own image as a local process, and reports its real exit
 * code. A deleted pod gets SIGTERM, and stays until its process has ended. It mounts and isolates nothing.
 */
export class ProcessKubelet {
  readonly #client: KubeClient;
  readonly #slipway: Slipway;
  readonly #logFile: string;
  readonly #containers = new Map<string, Container>();

  constructor(client: KubeClient, slipway: Slipway, logFile: string) {
    this.#client = client;
    this.#slipway = slipway;
    this.#logFile = logFile;
  }

  async run(signal: AbortSignal): Promise<void> {
    const release = onExit(() => this.#killAll());
    for (; !signal.aborted; await sleep(POLL_MS, signal)) {
      try {
        for (const pod of await this.#client.list(Pod, { namespace: DEFAULT_NAMESPACE, signal }))
          if (pod.spec.containers[0]?.image === LOCAL_IMAGE) await this.#sync(pod);
      } catch (error) {
        if (!signal.aborted && !isConflict(error) && !isNotFound(error))
          console.error(`the stand-in for the kubelet: ${messageOf(error)}`);
      }
    }
    this.#killAll();
    release();
  }

  async #sync(pod: Pod): Promise<void> {
    const { uid, resourceVersion } = pod.metadata;
    if (pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed") {
      if (isDeleting(pod)) await this.#client.delete(Pod, pod.metadata, { gracePeriodSeconds: 0 });
      return;
    }
    const { child, startedAt, exitCode } = this.#containers.get(uid) ?? this.#start(pod);
    if (isDeleting(pod) && !child.killed) child.kill("SIGTERM");

    const stage: Stage = exitCode === undefined ? { is: "running", ready: true } : { is: "ended", exitCode };
    const status = mergePatch(pod.status, statusAt(stage, pod, { ip: "10.244.0.2", startedAt }, Date.now()));
    if (status !== undefined)
      await this.#client.patch(
        Pod,
        pod.metadata,
        { metadata: { resourceVersion }, status },
        { subresource: "status" },
      );
  }

  #start({ metadata, spec }: Pod): Container {
    const { args = [], env = [] } = spec.containers[0] ?? {};
    const variables = env.map(({ name, value = "" }): [string, string] => [
      name,
      value.split("$$").join("$"),
    ]);
    const [node, bundle] = this.#slipway;
    const log = openSync(this.#logFile, "a");
    const child = spawn(node, [bundle, ...args], {
      env: { PATH: process.env["PATH"], ...Object.fromEntries(variables) },
      stdio: ["ignore", log, log],
      detached: true,
    });
    closeSync(log);
    const container: Container = { child, startedAt: Date.now() };
    child.on("error", () => (container.exitCode = 127));
    child.on(
      "exit",
      (code, signal) => (container.exitCode = code ?? 128 + constants.signals[signal ?? "SIGKILL"]),
    );
    this.#containers.set(metadata.uid, container);
    return container;
  }

  #killAll(): void {
    for (const { child, exitCode } of this.#containers.values())
      if (exitCode === undefined && child.pid !== undefined) killGroup(child.pid);
  }
}
