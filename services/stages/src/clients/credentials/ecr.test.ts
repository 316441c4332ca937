import { createHash, createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { ecrCredential } from "./ecr.ts";

const REPOSITORY = "123456789012.dkr.ecr.eu-west-1.amazonaws.com/web";
const keys = { awsRegion: "eu-west-1\n", awsAccessKeyID: "LONGLIVED", awsSecretAccessKey: "right-key" };
const exchange = (changes = {}, repoURL = REPOSITORY) =>
  ecrCredential({ ...keys, ...changes }, repoURL, new AbortController().signal);

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
let grants = 0;

// A stand-in for ECR's GetAuthorizationToken, which checks Signature Version 4.
const standIn = createServer((request, response) => {
  void text(request).then((body) => {
    const { headers } = request;
    const [, id, scope, signed, signature] =
      /Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization);
    const lines = signed.split(";").map((name) => `${name}:${String(headers[name])}`);
    const canonical = ["POST", "/", "", ...lines, "", signed, sha256(body)].join("\n");
    const toSign = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(canonical)].join("\n");
    const expected = [scope.slice(0, 8), "eu-west-1", "ecr", "aws4_request", toSign].reduce(
      (key, part) => createHmac("sha256", key).update(part).digest(),
      Buffer.from("AWS4right-key"),
    );
    if (
      signature !== expected.toString("hex") ||
      !String(headers["x-amz-target"]).endsWith(".GetAuthorizationToken")
    )
      return void response
        .writeHead(400)
        .end(JSON.stringify({ __type: "InvalidSignatureException", message: canonical }));
    const expiresAt = Date.now() / 1000 + (id === "LONGLIVED" ? 43_200 : 60);
    response.end(
      JSON.stringify({
        authorizationData: [{ authorizationToken: btoa(`AWS:pass:${++grants}`), expiresAt }],
      }),
    );
  });
});

beforeAll(async () => {
  await once(standIn.listen(0, "127.0.0.1"), "listening");
  process.env.AWS_ENDPOINT_URL_ECR = `http://127.0.0.1:${standIn.address().port}`;
});
afterAll(() => standIn.close().closeAllConnections());

test("keys buy a password, which is kept for those keys alone", async () => {
  const first = await exchange();
  expect(first).toEqual({ kind: "password", username: "AWS", password: `pass:${grants}` });
  expect(await exchange({}, `oci://${REPOSITORY}`)).toEqual(first);
  await expect(exchange({ awsSecretAccessKey: "wrong-key" })).rejects.toThrow(
    /^ECR in eu-west-1 did not accept the AWS keys: 400, InvalidSignatureException$/,
  );
});

test("a password that is about to expire is not kept", async () => {
  const short = { awsAccessKeyID: "SHORTLIVED" };
  expect(await exchange(short)).not.toEqual(await exchange(short));
});

test.each([
  [{ awsSecretAccessKey: undefined }, REPOSITORY, "also needs awsSecretAccessKey"],
  [{ awsRegion: "example.com/" }, REPOSITORY, "not an AWS region"],
  [{}, "123456789012.dkr.ecr.eu-west-1.amazonaws.com.example.com/web", "only for ECR"],
])("%j for %s is refused", async (changes, repoURL, message) => {
  await expect(exchange(changes, repoURL)).rejects.toThrow(message);
});
