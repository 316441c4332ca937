import { envOf, type SandboxEnv } from "./env.ts";
import { layoutOf } from "./layout.ts";
import { readPlan } from "./plan.ts";
import { runningAs } from "./supervise.ts";

export interface ProcessInfo {
  /** Undefined while the process is down. */
  readonly pid: number | undefined;
  /** By purpose. A service has `grpc` and `metrics`; NATS has `client` and `monitor`. */
  readonly ports: Readonly<Record<string, number>>;
  readonly log: string;
}

export interface Sandbox {
  readonly dir: string;
  /** What the `env` file exports. */
  readonly env: SandboxEnv;
  readonly processes: Readonly<Record<string, ProcessInfo>>;
}

/** The sandbox in a directory, as it is at this moment. */
export function readSandbox(dir: string): Sandbox {
  const layout = layoutOf(dir);
  const plan = readPlan(layout);
  const portsByProcess = [
    ...Object.entries({ ...plan.ports, ...plan.pipeline?.ports }),
    ...[...plan.nats, ...plan.replicas].map(({ name, ports }) => [name, { ...ports }] as const),
  ];
  const processes = portsByProcess.map(([name, ports]): [string, ProcessInfo] => [
    name,
    { pid: runningAs(layout, name)?.pid, ports, log: layout.log(name) },
  ]);
  return {
    dir: layout.dir,
    env: envOf(layout, plan, process.env["PATH"] ?? ""),
    processes: Object.fromEntries(processes),
  };
}
