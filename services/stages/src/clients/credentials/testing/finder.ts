import { KARGO, selects } from "@slipway/resources";
import { inlineWorkers } from "@slipway/workers/testing";
import { z } from "zod";
import { identitySettings } from "../clouds/settings.ts";
import { MATCH_SECRET } from "../match.ts";
import { credentialFinder } from "../find.ts";

/** `id` is `namespace/name`. */
export function credentialSecret(id, type, data) {
  const [namespace, name] = id.split("/");
  const values = Object.entries(data).map(([key, value]) => [key, Buffer.from(value).toString("base64")]);
  return {
    metadata: { namespace, name, labels: { [KARGO.credentialType]: type } },
    data: Object.fromEntries(values),
  };
}

/** From their text, as flags give them. */
export const identitySettingsOf = (flags) => z.object(identitySettings).parse(flags);

export function contextWith(secrets, settings = {}) {
  const list = async (_kind, { namespace, selector }) =>
    secrets.filter(({ metadata }) => metadata.namespace === namespace && selects(selector, metadata.labels));
  return {
    cluster: { live: { list } },
    workers: inlineWorkers([MATCH_SECRET]),
    settings: { sharedNamespace: "shared", ...identitySettingsOf({}), ...settings },
  };
}

/** The real finder for the Project `shop`, whose only Secret is `shop/login` with this data, if there is any. */
export function finderWith(type, data?) {
  const secrets = data ? [credentialSecret("shop/login", type, data)] : [];
  return credentialFinder(contextWith(secrets, { allowCredentialsOverHttp: true }), "shop");
}

export const USED = "; the credential came from Secret shop/login";
export const searched = (type) =>
  `; no credential was sent, because no Secret with the label kargo.akuity.io/cred-type=${type} in the namespace shop or shared has a repoURL that matches`;
