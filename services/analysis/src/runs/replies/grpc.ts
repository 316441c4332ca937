import type { StringMap } from "@slipway/resources";
import { outcomeFor } from "../provider-kit/conditions.ts";
import { formatJson } from "../provider-kit/format.ts";
import { parseJson } from "../provider-kit/parse.ts";
import { defineEvaluator } from "../provider-kit/reply.ts";
import { entriesWithin } from "../provider-kit/size.ts";

interface GrpcReply {
  readonly resultJson: string;
  readonly message: string;
  readonly metadata: StringMap;
}

const MAX_METADATA_BYTES = 4096;

export const grpcReply = defineEvaluator(
  "the gRPC provider",
  (reply: GrpcReply, { conditions, now, maxLength }) => {
    const { resultJson, message, metadata } = reply;
    const value = parseJson(resultJson);
    if (value === undefined) throw new Error("the provider's result_json is not JSON");
    const outcome = outcomeFor(conditions, { shape: "json", value }, now);
    return {
      phase: outcome.phase,
      value: formatJson(value, maxLength),
      message: [outcome.message, message].filter(Boolean).join(". "),
      metadata: entriesWithin(metadata, MAX_METADATA_BYTES),
    };
  },
);
