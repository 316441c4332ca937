import { Argument, Command, Option } from "commander";
import type { UpOptions } from "./cluster/up.ts";
import type { Scenario } from "./demo/sandbox.ts";

interface DirOption {
  readonly dir: string;
}

/** From sysexits.h. It lets a script tell a machine that cannot run a sandbox from a sandbox that broke. */
const EXIT_UNAVAILABLE = 69;

const PROCESS_NAMES =
  "gateway, analysis, traffic, stages, ibu, one replica such as analysis-2, nats, prometheus, etcd, " +
  "kube-apiserver, kube-controller-manager, node (the simulated node), or, with --pipeline, registry, git " +
  "or argo-cd (the stand-in)";

const SCENARIOS = {
  canary: () => import("./demo/canary.ts"),
  pipeline: () => import("./demo/pipeline/index.ts"),
  upgrade: () => import("./demo/upgrade/index.ts"),
} satisfies Record<string, () => Promise<{ scenario: Scenario }>>;

/** Each action imports what it needs, so that `--help` loads nothing else. */
export function sandboxCommands(): Command[] {
  return [demoCommand(), sandboxCommand()];
}

function demoCommand(): Command {
  return new Command("demo")
    .description("watch Slipway at work, in a temporary sandbox with simulated pods")
    .addArgument(
      new Argument("[scenario]", "which demo to run").choices(Object.keys(SCENARIOS)).default("canary"),
    )
    .option("--once", "clean up afterwards, and exit 0 only if every step had its expected result")
    .option("--context <name>", "run the canary demo with real pods, on a cluster where Slipway is installed")
    .action(async (name: keyof typeof SCENARIOS, _options: unknown, command: Command) => {
      const { once = false, context } = command.optsWithGlobals<{ once?: boolean; context?: string }>();
      if (context !== undefined) {
        if (name !== "canary") throw new Error(`the ${name} demo runs only in a sandbox`);
        return (await import("./demo/own-cluster/index.ts")).demoOnCluster(context, { once });
      }
      const [{ inDemoSandbox }, { scenario }] = await Promise.all([
        import("./demo/sandbox.ts"),
        SCENARIOS[name](),
      ]);
      await inDemoSandbox(scenario, { once });
    });
}

function sandboxCommand(): Command {
  const sandbox = new Command("sandbox").description(
    "run Slipway on loopback, with a real control plane and a simulated node",
  );
  const subcommand = (usage: string, options: { hidden?: boolean } = {}): Command =>
    sandbox
      .command(usage, options)
      .addOption(new Option("--dir <dir>", "the sandbox's directory").makeOptionMandatory());

  subcommand("up")
    .description("start a sandbox, and leave it running")
    .option(
      "--crds <dir>",
      "install the CRDs in this directory, in place of or in addition to Slipway's (repeatable)",
      collect,
    )
    .option(
      "--replicas <service=n>",
      "the number of replicas of a service; 0 leaves the service out, and nats=3 starts a NATS cluster (repeatable)",
      collect,
    )
    .option("--pipeline", "also start an image registry, a git server and a stand-in for Argo CD")
    .action(async (options: UpOptions, command: Command) => {
      const { upAndExplain } = await import("./cluster/up.ts");
      const { ToolUnavailableError } = await import("./tools/ensure.ts");
      await upAndExplain(options).catch((error: unknown) => {
        if (!(error instanceof ToolUnavailableError)) throw error;
        command.error(`error: ${error.message}`, { exitCode: EXIT_UNAVAILABLE });
      });
    });

  subcommand("down")
    .description("stop every process of a sandbox, and keep its logs")
    .action(async ({ dir }: DirOption) => {
      const { down } = await import("./cluster/control.ts");
      down(dir);
    });

  subcommand("kill")
    .description("kill one process of a sandbox with SIGKILL")
    .argument("<name>", PROCESS_NAMES)
    .action(async (name: string, { dir }: DirOption) => {
      const { kill } = await import("./cluster/control.ts");
      await kill(dir, name);
    });

  subcommand("start")
    .description("start or restart one process on its old ports, and wait until it is ready")
    .argument("<name>", PROCESS_NAMES)
    .action(async (name: string, { dir }: DirOption) => {
      const { start } = await import("./cluster/control.ts");
      await start(dir, name);
    });

  subcommand("push")
    .description("push a simulated image to the registry of a sandbox that was started with --pipeline")
    .argument("<image>", "NAME:TAG, such as checkout:1.0.0")
    .option("--error-rate <fraction>", "the fraction of requests that its pods fail, from 0 to 1", "0")
    .action(async (image: string, { dir, errorRate }: DirOption & { errorRate: string }) => {
      const { push } = await import("./pipeline/push.ts");
      console.log(`pushed ${await push(dir, image, errorRate)}`);
    });

  subcommand("serve-git", { hidden: true }).action(async ({ dir }: DirOption) => {
    const { serveGit } = await import("./pipeline/serve.ts");
    await serveGit(dir);
  });

  subcommand("simulate-argo-cd", { hidden: true }).action(async ({ dir }: DirOption) => {
    const { serveArgoCdStandIn } = await import("./pipeline/serve.ts");
    await serveArgoCdStandIn(dir);
  });

  subcommand("simulate-node", { hidden: true }).action(async ({ dir }: DirOption) => {
    const { serveNode } = await import("./node/serve.ts");
    await serveNode(dir);
  });

  return sandbox;
}

function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}
