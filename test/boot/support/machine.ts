import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";

export interface Hardware {
  readonly qemu: string;
  readonly netdev: string;
  readonly disk: string;
  readonly programsDisk: string;
  readonly consoleLog: string;
}

/** Without these flags a /dev/kvm may open, and then run only kernels that were made for it. */
const hasVirtualization = /^flags.* (vmx|svm)\b/m.test(readFileSync("/proc/cpuinfo", "utf8"));

/** A PC that boots from its disk. It stays on when the guest reboots. */
export class Machine {
  readonly #hardware: Hardware;
  #process: ChildProcess | undefined;
  #console = "";

  constructor(hardware: Hardware) {
    this.#hardware = hardware;
  }

  /** What the serial port has printed since the power came on. */
  get console() {
    return stripVTControlCharacters(this.#console);
  }

  get isOn() {
    return this.#process !== undefined;
  }

  powerOn() {
    const { qemu, netdev, disk, programsDisk, consoleLog } = this.#hardware;
    const args = [
      hasVirtualization ? ["-accel", "kvm"] : [],
      "-accel tcg -smp 2 -m 2048 -nodefaults -display none -serial stdio -device virtio-rng-pci".split(" "),
      ["-netdev", netdev, "-device", "virtio-net-pci,netdev=net,romfile="],
      // When QEMU is killed, the disk keeps what the guest wrote to it. What was only in the guest's memory is lost.
      ["-drive", `file=${disk},format=raw,if=virtio,cache=writeback`],
      ["-drive", `file=${programsDisk},format=raw,if=virtio,readonly=on`],
    ].flat();
    this.#console = "";
    const child = spawn(qemu, args).on("exit", () => (this.#process = undefined));
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text) => {
        this.#console += text;
        appendFileSync(consoleLog, text);
      });
    this.#process = child;
  }

  async cutPower() {
    if (this.#process === undefined) return;
    const exit = once(this.#process, "exit");
    this.#process.kill("SIGKILL");
    await exit;
  }
}
