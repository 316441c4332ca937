import { type Credential, withCredentialHint } from "../credentials/credential.ts";

/** Git exits with 128 whatever went wrong, so only its words show that a credential may be at fault. */
const REFUSED = new RegExp(
  [
    "Authentication failed",
    "could not read (Username|Password)",
    "(returned error:|HTTP) 40[134]",
    "repository '.*' not found",
    // The host answered with its sign-in page, as Azure DevOps does.
    "unable to update url base from redirection",
    "is this a git repository",
    // SSH. Each host has its own words for a key that has no access, and git adds these.
    "Could not read from remote repository",
    "the SSH host key of",
  ].join("|"),
);
const UNREACHABLE = /^ssh: connect to host/m;

/** Git's error output without its advice, and with the credential named if the server refused access. */
export function explainFailure(stderr: string, credential: Credential | undefined): string {
  const message = stderr
    .replace(/^hint:.*\n/gm, "")
    .replace(/\s*Please make sure you have the correct access rights\s+and the repository exists\./, "")
    .replace(
      /could not read Username for ('.*'): terminal prompts disabled/,
      `authentication is required by $1${credential?.kind === "password" ? ", to which the repository's password may not be sent" : ""}`,
    );
  return REFUSED.test(stderr) && !UNREACHABLE.test(stderr)
    ? withCredentialHint(message, credential)
    : message;
}
