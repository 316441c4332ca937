import { messageOf } from "@slipway/async";
import { credentialsIn, ReplyTooLargeError, send } from "@slipway/http";
import { TerminalError } from "../../model/terminal-error.ts";
import { duration } from "../duration.ts";
import { defineStep } from "../step.ts";
import { DESTINATION, download, MAX_DOWNLOAD_BYTES } from "../workspace/download.ts";
import { requestConfig, requestOf } from "./http-config.ts";

class StatusError extends Error {}

export const httpDownload = defineStep({
  isLocal: true,
  config: requestConfig.extend({ ...DESTINATION, timeout: duration.prefault("5m") }),
  secretsIn: ({ url }) => credentialsIn(new URL(url)),
  async run(config, { workspace, signal }) {
    const { insecureSkipTLSVerify: insecure, timeout: timeoutMs } = config;
    async function fetch(saveTo: string): Promise<void> {
      const { ok, status } = await send(
        { ...requestOf(config), method: "GET" },
        { insecure, maxBytes: MAX_DOWNLOAD_BYTES, timeoutMs, saveTo, signal },
      ).catch((cause: unknown) => {
        const Failure = cause instanceof ReplyTooLargeError ? TerminalError : Error;
        throw new Failure(`the download failed: ${messageOf(cause)}`, { cause });
      });
      if (!ok) throw new StatusError(`the HTTP ${status} response is not a success`);
    }

    try {
      await download(workspace, config, fetch);
      return { status: "Succeeded" };
    } catch (error) {
      if (error instanceof StatusError) return { status: "Failed", message: error.message, mayPass: true };
      throw error;
    }
  },
});
