// The settings that the providers which send HTTP requests have in common.
import { z } from "zod";
import { optionals } from "../schema.ts";

const string = z.string();

const basicAuth = optionals({
  username: string.describe("The user name."),
  password: string.describe("The password. Take it from a Secret through an arg."),
});

const oauth2 = optionals({
  tokenUrl: string.describe("The URL from which Slipway requests the token. Without it, OAuth2 is not used."),
  clientId: string.describe("The client ID. It is required with `tokenUrl`."),
  clientSecret: string.describe(
    "The client secret. It is required with `tokenUrl`. Take it from a Secret through an arg.",
  ),
  scopes: z.array(string).describe("The scopes to request for the token."),
}).describe("Gets a bearer token with the OAuth2 client credentials grant, and sends it with the request.");

const sigv4 = optionals({
  region: string.describe("The AWS region to sign for. Defaults to the `analysis` service's `AWS_REGION`."),
  profile: string.describe("The AWS profile from which the `analysis` service takes its credentials."),
  roleArn: string.describe("The ARN of an IAM role that the `analysis` service assumes before it signs."),
});

const transport = {
  headers: z
    .array(
      z.object({
        key: string.describe("The name of the header."),
        value: string.describe("The value of the header."),
      }),
    )
    .describe("Extra HTTP headers to send with each request."),
  insecure: z.boolean().describe("Skips the check of the server's TLS certificate. Defaults to `false`."),
};

/** How to reach a Prometheus, for its provider and for the judge. */
export const prometheusServer = optionals({
  ...transport,
  authentication: optionals({
    basicAuth: basicAuth.describe("Logs in with HTTP basic authentication. Give both fields."),
    oauth2,
    sigv4: sigv4.describe(
      "Signs requests to Amazon Managed Service for Prometheus. It applies only if one of its fields is set and the address contains `aps-workspaces`.",
    ),
  }).describe("How Slipway logs in to Prometheus."),
  address: string.describe(
    "The URL of the server, starting with `http://` or `https://`. Defaults to the `analysis` service's `ARGO_ROLLOUTS_PROMETHEUS_ADDRESS`.",
  ),
  timeout: z.int().describe("How many seconds a measurement may take, up to 10 minutes. Defaults to `30`."),
});

export const webOptions = {
  ...transport,
  authentication: optionals({
    basicAuth: basicAuth.describe(
      "Not supported: the `web` provider ignores it. Set an `Authorization` header instead.",
    ),
    oauth2,
    sigv4: sigv4.describe("Not supported: the `web` provider ignores it."),
  }).describe("How Slipway logs in to the server."),
};
