import { expect, test } from "@jest/globals";
import { reply } from "@slipway/http/testing/server";
import { useServers } from "@slipway/http/testing/servers";
import { inlineWorkers } from "@slipway/workers/testing";
import { callApi } from "./api.ts";
import { TRIM_REPLY } from "./trim-reply.ts";

const serve = useServers();
const { offload } = inlineWorkers([TRIM_REPLY]);

async function answered(body, status = 200) {
  const { url } = await serve(reply(body, status));
  const { signal } = new AbortController();
  const api = { name: "GitHub", baseUrl: url, token: "the-token", offload, signal } as const;
  return callApi(api, { method: "POST", url, headers: {} });
}

const secret = "0123456789".repeat(40);

test.each([
  ["whole, so that the caller can mask it", `the title ${secret} is bad`, `: the title ${secret} is bad`],
  ["or not at all", secret.repeat(6), ": its explanation is too long to quote"],
  ["without the token", "the-token is bad", ": ***** is bad"],
])("a host's explanation is quoted %s", async (_name, message, expected) => {
  await expect(answered({ message }, 422)).rejects.toThrow(expected);
});

test("a large reply loses its diffs before it is parsed, and is refused if that is not enough", async () => {
  const { body } = await answered({ ahead_by: 1, files: [{ filename: "a", patch: "+".repeat(5 << 20) }] });
  expect(JSON.parse(body)).toEqual({ ahead_by: 1, files: [{ filename: "a" }] });
  await expect(answered({ title: "x".repeat(5 << 20) })).rejects.toThrow(
    "larger than 4 MiB without its diffs",
  );
});
