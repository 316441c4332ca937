import { parseKey } from "../../clients/github/app.ts";
import { type Matcher, nameMatcher } from "../../model/patterns.ts";

export interface Host {
  /** The only place that is ever called. It has no trailing slash. */
  readonly apiUrl: string;
  /** As in the addresses of its repositories. */
  readonly hostname: string;
}

export type Credentials =
  | { readonly kind: "token"; readonly token: string }
  | {
      readonly kind: "app";
      readonly appId: string;
      readonly installationId: number;
      readonly privateKey: string;
    };

/** Lets Applications report to repositories that are not among their sources. */
export interface Grant {
  /** Of `NAMESPACE/NAME`. */
  readonly application: Matcher;
  /** Of `OWNER/REPO`, in lower case. */
  readonly repository: Matcher;
}

export interface ReportingConfig {
  readonly host: Host;
  readonly credentials: Credentials;
  readonly grants: readonly Grant[];
  /** Whether a commit that came through no pull request gets the comment itself. */
  readonly commitComments: boolean;
}

export const GITHUB_COM: Host = { apiUrl: "https://api.github.com", hostname: "github.com" };

export const GRANTS_VARIABLE = "GITHUB_ALLOWED_REPOSITORIES";

const APP_VARIABLES = ["GITHUB_APP_ID", "GITHUB_APP_INSTALLATION_ID", "GITHUB_APP_PRIVATE_KEY"];

/** From argocd-commenter's variables. Undefined without credentials. An error names the variable, never its value. */
export function readConfig(env: NodeJS.ProcessEnv): ReportingConfig | undefined {
  const read = (name: string): string => env[name]?.trim() ?? "";
  const credentials = credentialsIn(read);
  return (
    credentials && {
      credentials,
      host: hostAt(read("GITHUB_ENTERPRISE_URL")),
      grants: grantsIn(read(GRANTS_VARIABLE)),
      commitComments: read("FEATURE_CREATE_COMMIT_COMMENT") === "true",
    }
  );
}

function credentialsIn(read: (name: string) => string): Credentials | undefined {
  const token = read("GITHUB_TOKEN");
  if (token) return { kind: "token", token };

  const unset = APP_VARIABLES.filter((name) => !read(name));
  if (unset.length === APP_VARIABLES.length) return undefined;
  if (unset.length > 0) throw new Error(`a GitHub App also needs ${unset.join(" and ")}`);

  const [id = "", installation = "", pem = ""] = APP_VARIABLES.map(read);
  if (!/^\d{1,15}$/.test(installation)) throw new Error("GITHUB_APP_INSTALLATION_ID is not a number");
  try {
    return { kind: "app", appId: id, installationId: Number(installation), privateKey: parseKey(pem) };
  } catch {
    throw new Error("GITHUB_APP_PRIVATE_KEY is not a private key in PEM form");
  }
}

function grantsIn(list: string): Grant[] {
  const entries = list.toLowerCase().split(/[\s,]+/);
  return entries.filter(Boolean).map((entry) => {
    const [, application, repository] = /^([\w.*-]+\/[\w.*-]+)=([\w.*-]+\/[\w.*-]+)$/.exec(entry) ?? [];
    if (application === undefined || repository === undefined)
      throw new Error(`each entry of ${GRANTS_VARIABLE} must be NAMESPACE/APPLICATION=OWNER/REPO`);
    return { application: nameMatcher(`glob:${application}`), repository: nameMatcher(`glob:${repository}`) };
  });
}

function hostAt(enterpriseUrl: string): Host {
  if (!enterpriseUrl) return GITHUB_COM;
  const url = URL.parse(enterpriseUrl);
  if (url === null || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new Error("GITHUB_ENTERPRISE_URL must be an http:// or https:// URL, with no user or password");

  const hosted = /^(?:api\.)?(github\.com|[^.]+\.ghe\.com)$/.exec(url.hostname)?.[1];
  if (hosted) return { apiUrl: `https://api.${hosted}`, hostname: hosted };
  const path = url.pathname.replace(/(\/api\/v3)?\/*$/, "");
  return { apiUrl: `${url.origin}${path}/api/v3`, hostname: url.hostname };
}
