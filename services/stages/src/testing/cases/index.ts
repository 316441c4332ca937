import { delimiter, dirname } from "node:path";
import { ensureTools } from "@slipway/sandbox";
import pLimit from "p-limit";
import { caseSchema, expectedOf, resultOf } from "./case.ts";
import { promoteInProcess } from "./in-process.ts";
import { startServers } from "./servers.ts";

export async function startChecker() {
  const { helm, kustomize } = await ensureTools(["helm", "kustomize"]);
  process.env.PATH = [dirname(helm), dirname(kustomize), process.env.PATH].join(delimiter);
  const servers = await startServers();
  const urls = [servers.webUrl, ...Object.values(servers.hosts).map(({ url }) => url)];
  process.env.SLIPWAY_ALLOW_LOOPBACK = [...urls.map((url) => new URL(url).host), servers.registryHost].join();

  const limit = pLimit(4);
  let count = 0;
  return {
    check: (vector) =>
      limit(async () => {
        const line = caseSchema.parse(vector);
        const actual = await resultOf(line, `case-${++count}`, servers, promoteInProcess);
        return { actual, expected: expectedOf(line) };
      }),
    close: () => servers.close(),
  };
}
