import { Command, Option } from "commander";
import { group, type Runners } from "../action.ts";
import { collect, commonOptionsOf } from "../options.ts";
import type { CredentialOptions } from "./credential.ts";
import type { Grantees } from "./grant.ts";

export function credentialCommand({ inCluster }: Runners): Command {
  const add = new Command("add")
    .description("store a repository's credentials in a Secret, labelled so that the Project uses it")
    .argument("<name>", "the name of the Secret")
    .addOption(
      new Option("--type <type>", "the type of repository").choices(["git", "image", "helm"]).default("git"),
    )
    .requiredOption("--repo-url <url>", "the URL of the repository")
    .option("--regex", "treat --repo-url as a regular expression")
    .option("--username <name>", "the user name to log in with")
    .option("--password-stdin", "read the password or token from standard input")
    .addOption(
      new Option("--ssh-key-file <path>", "a file with an SSH private key that has no passphrase").conflicts([
        "username",
        "passwordStdin",
      ]),
    )
    .option("--known-hosts-file <path>", "a known_hosts file with the SSH server's public keys")
    .option("--replace", "replace the credential of this name, if there is one")
    .action(async (name: string, options: CredentialOptions) => {
      const { addCredential } = await import("./credential.ts");
      await inCluster(commonOptionsOf(add), (session) => addCredential(session, name, options));
    });
  return group(new Command("credential").description("give a Project access to a repository"), [add]);
}

export function grantCommand({ inCluster }: Runners): Command {
  const self = new Command("grant")
    .description("give users, groups or ServiceAccounts permission to promote to one Stage")
    .argument("<stage>", "the name of the Stage")
    .option("--to-user <name>", "a user to give the permission to (repeatable)", collect)
    .option("--to-group <name>", "a group to give the permission to (repeatable)", collect)
    .option(
      "--to-service-account <name>",
      "a ServiceAccount to give the permission to: NAME in the Project, or NAMESPACE:NAME (repeatable)",
      collect,
    )
    .action(async (stage: string, grantees: Grantees) => {
      const { grant } = await import("./grant.ts");
      await inCluster(commonOptionsOf(self), (session) => grant(session, stage, grantees));
    });
  return self;
}
