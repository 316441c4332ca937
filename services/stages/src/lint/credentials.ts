import {
  dotted,
  fault,
  KARGO,
  KARGO_GROUP,
  type KubeObject,
  Namespace,
  namespaceOf,
  type Remark,
  Secret,
  stringsIn,
  type Vault,
} from "@slipway/resources";
import { decoded } from "../clients/credentials/find.ts";
import { matchSecret } from "../clients/credentials/match.ts";
import { hasExpression } from "../expressions/template.ts";

const TYPES = ["git", "helm", "image"] as const;

/** Kargo can be given any number of namespaces with credentials for every Project. Slipway has one. */
export async function checkCredentials(object: KubeObject, vault: Vault): Promise<Remark[]> {
  const urls = [...stringsIn((object as { spec?: object }).spec, ["spec"])].filter(
    ([path, text]) =>
      !hasExpression(text) && (path.at(-1) === "repoURL" || (path.includes("vars") && /[./].*\//.test(text))),
  );
  if (!object.apiVersion.startsWith(KARGO_GROUP) || urls.length === 0) return [];

  const searched = [namespaceOf(object), vault.sharedNamespace];
  const projects = (await vault.list(Namespace, { labelSelector: `${KARGO.project}=true` })).map(
    ({ metadata }) => metadata.name,
  );
  const remarks: Remark[] = [];
  for (const type of TYPES) {
    const secrets = await vault.list(Secret, { labelSelector: `${KARGO.credentialType}=${type}` });
    const [own = [], shared = []] = searched.map((namespace) =>
      secrets.filter((each) => namespaceOf(each) === namespace).map(decoded),
    );
    const global = secrets.filter((each) => !projects.includes(namespaceOf(each))).map(decoded);
    for (const [path, url] of urls) {
      if (matchSecret(own, type, url) ?? matchSecret(shared, type, url, { isShared: true })) continue;
      const [loose, stray] = [shared, global].map((each) => matchSecret(each, type, url));
      if (loose)
        remarks.push(
          fault(
            dotted(path),
            `its credential is the Secret ${loose.name}, whose pattern must spell out the host or its domain`,
          ),
        );
      else if (stray)
        remarks.push(
          fault(
            dotted(path),
            `its credential is the Secret ${stray.name}; copy it to ${searched.filter(Boolean).join(" or ")}`,
          ),
        );
    }
  }
  return remarks;
}
