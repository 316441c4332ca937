import {
  dotted,
  errorAt,
  type Finding,
  KARGO,
  KARGO_GROUP,
  type KubeObject,
  Namespace,
  namespaceOf,
  Secret,
  type SecretSource,
  stringsIn,
  warningAt,
} from "@slipway/resources";
import { cloudRegistryOf } from "../clients/credentials/clouds/registries.ts";
import { decoded } from "../clients/credentials/find.ts";
import { matchSecret } from "../clients/credentials/match.ts";
import { hasExpression } from "../expressions/template.ts";

const TYPES = ["git", "helm", "image"] as const;

/**
 * Kargo can be given any number of namespaces with credentials for every Project, and uses its pod's cloud identity
 * unasked. Slipway has one such namespace, and its operator switches workload identity on.
 */
export async function checkCredentials(object: KubeObject, secretSource: SecretSource): Promise<Finding[]> {
  const urls = [...stringsIn((object as { spec?: object }).spec, ["spec"])].filter(
    ([path, text]) =>
      !hasExpression(text) && (path.at(-1) === "repoURL" || (path.includes("vars") && /[./].*\//.test(text))),
  );
  if (!object.apiVersion.startsWith(KARGO_GROUP) || urls.length === 0) return [];

  const searched = [namespaceOf(object), secretSource.sharedNamespace];
  const projects = (await secretSource.list(Namespace, { labelSelector: `${KARGO.project}=true` })).map(
    ({ metadata }) => metadata.name,
  );
  const findings: Finding[] = [];
  const withSecret = new Set<string>();
  for (const type of TYPES) {
    const secrets = await secretSource.list(Secret, { labelSelector: `${KARGO.credentialType}=${type}` });
    const [own = [], shared = []] = searched.map((namespace) =>
      secrets.filter((each) => namespaceOf(each) === namespace).map(decoded),
    );
    const global = secrets.filter((each) => !projects.includes(namespaceOf(each))).map(decoded);
    for (const [path, url] of urls) {
      if (matchSecret([...own, ...shared, ...global], type, url)) withSecret.add(url);
      if (matchSecret(own, type, url) ?? matchSecret(shared, type, url, { isShared: true })) continue;
      const [wildcarded, elsewhere] = [shared, global].map((each) => matchSecret(each, type, url));
      if (wildcarded)
        findings.push(
          errorAt(
            dotted(path),
            `its credential is the Secret ${wildcarded.name}, whose pattern must spell out the host or its domain`,
          ),
        );
      else if (elsewhere)
        findings.push(
          errorAt(
            dotted(path),
            `its credential is the Secret ${elsewhere.name}; copy it to ${searched.filter(Boolean).join(" or ")}`,
          ),
        );
    }
  }
  return [
    ...findings,
    ...urls.flatMap(([path, url]) => (withSecret.has(url) ? [] : identityWarning(dotted(path), url))),
  ];
}

function identityWarning(field: string, url: string): Finding[] {
  const registry = cloudRegistryOf(url);
  if (registry === undefined) return [];
  const value = `stages.workloadIdentity.${registry.cloud}`;
  return [
    warningAt(
      field,
      `no Secret matches it; if it is private, set the chart's ${value} so that this Project has an identity there`,
    ),
  ];
}
