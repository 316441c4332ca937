// A stand-in for the EKS Pod Identity agent, STS and ECR's GetAuthorizationToken, from their API references.
import { createHash, createHmac, randomBytes } from "node:crypto";

export const OWN_ACCOUNT = "111111111111";
export const OWN_ROLE = `arn:aws:iam::${OWN_ACCOUNT}:role/slipway`;

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const xml = (fields) =>
  Object.entries(fields)
    .map(([name, value]) => `<${name}>${String(value)}</${name}>`)
    .join("");
const result = (action, fields) => [
  200,
  xml({ [`${action}Response`]: xml({ [`${action}Result`]: xml(fields) }) }),
];
const stsError = (status, Code) => [
  status,
  xml({ ErrorResponse: xml({ Error: xml({ Type: "Sender", Code, Message: "no" }) }) }),
];

export function awsStandIn({ podToken, issue }) {
  /** By key ID. */
  const keys = new Map([["USERKEY", { secret: "right-key", token: undefined, arn: "user" }]]);
  const aws = { roles: [], withoutEcr: [], isStsDown: false, agent, sts, ecr };

  function session(arn) {
    const [id, secret, token] = [8, 20, 20].map((size) => randomBytes(size).toString("hex"));
    keys.set(id, { secret, token, arn });
    return {
      AccessKeyId: id,
      SecretAccessKey: secret,
      SessionToken: token,
      Expiration: new Date(Date.now() + 3_600_000).toISOString(),
    };
  }

  /** Who signed the request, by Signature Version 4, for the region that the host's name has. */
  function callerOf({ headers, body, url }, service) {
    const [, id, scope, signed, signature] =
      /Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization);
    const lines = signed.split(";").map((name) => `${name}:${String(headers[name])}`);
    const canonical = ["POST", "/", "", ...lines, "", signed, sha256(body)].join("\n");
    const toSign = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(canonical)].join("\n");
    const { secret, token, arn } = keys.get(id) ?? {};
    const expected = [scope.slice(0, 8), url.host.split(".").at(-3), service, "aws4_request", toSign].reduce(
      (key, part) => createHmac("sha256", key).update(part).digest(),
      Buffer.from(`AWS4${secret}`),
    );
    return signature === expected.toString("hex") && headers["x-amz-security-token"] === token
      ? arn
      : undefined;
  }

  function agent({ headers }) {
    if (headers.authorization !== podToken) return [400, { Code: "InvalidTokenException" }];
    const { SessionToken, ...rest } = session(OWN_ROLE);
    return [200, { ...rest, Token: SessionToken }];
  }

  function sts(request) {
    const { Action, RoleArn, ExternalId, WebIdentityToken } = request.form;
    if (aws.isStsDown) return stsError(400, "RegionDisabledException");
    if (Action === "AssumeRoleWithWebIdentity")
      return WebIdentityToken === podToken && RoleArn === OWN_ROLE
        ? result(Action, { Credentials: xml(session(RoleArn)) })
        : stsError(403, "AccessDenied");
    const caller = callerOf(request, "sts");
    if (caller === undefined) return stsError(403, "SignatureDoesNotMatch");
    if (Action === "GetCallerIdentity") return result(Action, { Account: caller.split(":")[4], Arn: caller });
    const isTrusted =
      caller === OWN_ROLE && aws.roles.includes(RoleArn) && RoleArn.endsWith(`/${ExternalId}`);
    return isTrusted ? result(Action, { Credentials: xml(session(RoleArn)) }) : stsError(403, "AccessDenied");
  }

  function ecr(request) {
    const caller = callerOf(request, "ecr");
    // As AWS does, it quotes the request.
    if (caller === undefined)
      return [400, { __type: "InvalidSignatureException", message: JSON.stringify(request.headers) }];
    if (aws.withoutEcr.includes(caller)) return [400, { __type: "AccessDeniedException", message: "no" }];
    const { token, expiresAt } = issue("AWS", caller);
    return [
      200,
      { authorizationData: [{ authorizationToken: btoa(`AWS:${token}`), expiresAt: expiresAt / 1000 }] },
    ];
  }
  return aws;
}
