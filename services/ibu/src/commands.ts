import { Command } from "commander";
import { PREP_JOBS } from "./host/host.ts";
import type { SeedOptions } from "./seed/build.ts";

/** The commands of `slipway ibu` that need no cluster. Each imports only what it runs. */
export function localCommands(): Command[] {
  return [seedCommand(), ...jobCommands(), ...unitCommands()];
}

function seedCommand(): Command {
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  const seed = new Command("seed").description(
    "build seed images, which contain the OS version that a node upgrades to",
  );
  seed
    .command("build")
    .description("build a seed image from an ostree commit, and print its digest; needs no cluster")
    .requiredOption("--repo <dir>", "the ostree repository")
    .requiredOption("--commit <rev>", "the commit, by checksum or ref")
    .requiredOption("--to <image>", "the image to push to, or oci:DIR[:TAG] to write an OCI layout")
    .option(
      "--seed-version <version>",
      "the version to record (default: VERSION_ID in the commit's os-release)",
    )
    .option("--os <name>", "the OS name to record")
    .option("--var <dir>", "a directory of files for the new /var")
    .option("--etc <dir>", "a directory of files to copy over the commit's /etc")
    .option("--delete <path>", "a path to remove from the commit's /etc (repeatable)", collect)
    .option("--karg <argument>", "a kernel argument to add (repeatable)", collect)
    .option("--precache <file>", "a file that lists the images to pull before the reboot, one per line")
    .option("--arch <architecture>", "the image's architecture; by default this machine's")
    .option("--fips", "mark the image as built for nodes in FIPS mode")
    .option("--proxy", "mark the image as built for nodes behind a proxy")
    .option(
      "--authfile <file>",
      "a file with the registry's credentials (default: those saved by `skopeo login`)",
    )
    .option("--insecure", "push over plain HTTP, or without checking the certificate")
    .action(async (options: SeedOptions) => {
      const { buildSeed } = await import("./seed/build.ts");
      console.log(await buildSeed(options));
    });
  return seed;
}

function jobCommands(): Command[] {
  const jobs = [
    ["stateroot", "build the new stateroot (run by Prep's first Job)"],
    ["precache", "pull the new version's images (run by Prep's second Job)"],
  ] as const;
  return jobs.map(([job, description]) =>
    new Command(PREP_JOBS[job][1]).description(description).action(async () => {
      const { runJob } = await import("./prep/job.ts");
      await runJob(job, process.env);
    }),
  );
}

function unitCommands(): Command[] {
  const units = [
    [
      "carry-over",
      "copy the node's /var and /etc to the new stateroot",
      async () => (await import("./boot/carry-over.ts")).carryOver,
    ],
    [
      "first-boot",
      "run the firstBoot hook, before Kubernetes starts",
      async () => (await import("./boot/first-boot.ts")).firstBoot,
    ],
    [
      "init-monitor",
      "roll back unless the upgrade completes in time",
      async () => (await import("./boot/init-monitor.ts")).monitor,
    ],
  ] as const;
  return units.map(([verb, description, load]) =>
    new Command(verb)
      .description(`${description} (run by systemd)`)
      .argument("<host-config-file>", "the file with the host's configuration")
      .action(async (file: string) => {
        const [step, { machineFrom }] = [await load(), await import("./boot/machine.ts")];
        await step(await machineFrom(file));
      }),
  );
}
