import { Command, Option } from "commander";
import { group, type Runners } from "../action.ts";
import { collect, commonOptionsOf } from "../options.ts";
import type { CredentialOptions } from "./credential.ts";
import type { Grantees } from "./grant.ts";

export function credentialCommand({ inCluster }: Runners): Command {
  const add = new Command("add")
    .description("store a repository's login as a Secret that the Project finds")
    .argument("<name>", "the Secret's")
    .addOption(
      new Option("--type <type>", "what the repository holds")
        .choices(["git", "image", "helm"])
        .default("git"),
    )
    .requiredOption("--repo-url <url>", "the repository")
    .option("--regex", "the URL is a pattern")
    .option("--username <name>")
    .option("--password-stdin", "read the password or token from standard input")
    .addOption(
      new Option("--ssh-key-file <path>", "a private key without a passphrase").conflicts([
        "username",
        "passwordStdin",
      ]),
    )
    .option("--known-hosts-file <path>", "the SSH server's keys")
    .option("--replace", "replace the credential of this name, if there is one")
    .action(async (name: string, options: CredentialOptions) => {
      const { addCredential } = await import("./credential.ts");
      await inCluster(commonOptionsOf(add), (session) => addCredential(session, name, options));
    });
  return group(new Command("credential").description("give a Project access to a repository"), [add]);
}

export function grantCommand({ inCluster }: Runners): Command {
  const self = new Command("grant")
    .description("let somebody promote to this Stage, and to no other")
    .argument("<stage>")
    .option("--to-user <name>", "may be repeated", collect)
    .option("--to-group <name>", "may be repeated", collect)
    .option("--to-service-account <name>", "NAME in the Project, or NAMESPACE:NAME; may be repeated", collect)
    .action(async (stage: string, grantees: Grantees) => {
      const { grant } = await import("./grant.ts");
      await inCluster(commonOptionsOf(self), (session) => grant(session, stage, grantees));
    });
  return self;
}
