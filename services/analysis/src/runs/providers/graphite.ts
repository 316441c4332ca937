import { z } from "zod";
import { checkedAddress, lintAddress } from "../provider-kit/address.ts";
import { joinUrl } from "../provider-kit/http.ts";
import { lintSettings } from "../provider-kit/lint.ts";
import { settingsOf } from "../provider-kit/parse.ts";
import type { MeasureRequest, Provider } from "../provider-kit/provider.ts";
import type { MeasureResponse } from "../provider-kit/reply.ts";
import { graphiteReply } from "../replies/graphite.ts";

const TIMEOUT_SECONDS = 10;

const fields = z.object({ address: z.string().min(1), query: z.string().min(1) });

export const graphite: Provider<{ address?: string }> = {
  key: "graphite",
  measure,
  lint: (config, at) => [...lintSettings(fields, config, at), ...lintAddress(at("address"), config.address)],
  emptyResults: () => [{ shape: "floats", value: [] }],
};

async function measure(config: unknown, { exchange, evaluate }: MeasureRequest): Promise<MeasureResponse> {
  const { address, query } = settingsOf("graphite", fields, config);
  // The query is a query string already, which a manifest may have spread over several lines.
  const url = joinUrl(
    checkedAddress("graphite address", address),
    `/render?${query.replace(/\s/g, "").replaceAll("#", "%23")}&format=json`,
  );
  const reply = await exchange({ timeoutSeconds: TIMEOUT_SECONDS }, (send) =>
    send({ method: "GET", url, headers: {} }),
  );
  return evaluate(graphiteReply, reply);
}
