// A stand-in for GKE's metadata server, Google's token endpoint and the IAM Credentials API, from their references.
import { generateKeyPairSync, verify } from "node:crypto";

export function googleKeyFile() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return {
    type: "service_account",
    project_id: "acme",
    private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
    client_email: "reader@acme.iam.gserviceaccount.com",
    token_uri: "https://oauth2.googleapis.com/token",
    universe_domain: "googleapis.com",
  };
}

export function googleStandIn({ issue, holderOf }) {
  const google = { accounts: [], forbidden: [], keyFiles: [], metadata, oauth, iam };

  function tokenFor(holder) {
    const { token, expiresAt } = issue("oauth2accesstoken", holder);
    return {
      access_token: token,
      token_type: "Bearer",
      expires_in: Math.round((expiresAt - Date.now()) / 1000),
    };
  }

  function metadata({ url, headers }) {
    const flavor = { "metadata-flavor": "Google" };
    if (headers["metadata-flavor"] !== "Google") return [403, ""];
    if (url.pathname.endsWith("/v1/project/project-id")) return [200, "acme", flavor];
    return url.pathname.endsWith("/v1/instance/service-accounts/default/token")
      ? [200, tokenFor("own"), flavor]
      : [404, ""];
  }

  function oauth({ form }) {
    const [header, claims, signature] = form.assertion.split(".");
    const { iss, aud } = JSON.parse(Buffer.from(claims, "base64url").toString());
    const isSigned = google.keyFiles.some(
      (file) =>
        file.client_email === iss &&
        file.token_uri === aud &&
        verify(
          "sha256",
          Buffer.from(`${header}.${claims}`),
          file.private_key,
          Buffer.from(signature, "base64url"),
        ),
    );
    return isSigned
      ? [200, tokenFor(iss)]
      : [400, { error: "invalid_grant", error_description: "Invalid JWT Signature." }];
  }

  function iam({ url, headers }) {
    const [, email] = /^\/v1\/projects\/-\/serviceAccounts\/(.+):generateAccessToken$/.exec(url.pathname);
    const error = (code, status) => [code, { error: { code, status, message: "no" } }];
    if (holderOf(headers.authorization.slice("Bearer ".length)) !== "own")
      return error(401, "UNAUTHENTICATED");
    if (google.forbidden.includes(email)) return error(403, "PERMISSION_DENIED");
    if (!google.accounts.includes(email)) return error(404, "NOT_FOUND");
    const { token, expiresAt } = issue("oauth2accesstoken", email);
    return [200, { accessToken: token, expireTime: new Date(expiresAt).toISOString() }];
  }
  return google;
}
