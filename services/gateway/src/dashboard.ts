import { readFile } from "node:fs/promises";
import type { DashboardServiceService } from "@slipway/api/dashboard";
import type { Handlers } from "@slipway/service";
import { ServerError, Status } from "nice-grpc";

/** The build puts the dashboard's files beside the folder of chunks that this code is bundled into. */
const FOLDER = new URL("../dashboard/", import.meta.url);

const FILES = new Map([
  ["index.html", "text/html; charset=utf-8"],
  ["app.js", "text/javascript; charset=utf-8"],
  ["app.css", "text/css; charset=utf-8"],
  ["icon.svg", "image/svg+xml"],
]);

export const dashboardApi: Handlers<DashboardServiceService> = {
  async getDashboardFile({ name }) {
    const contentType = FILES.get(name);
    if (contentType === undefined) throw new ServerError(Status.NOT_FOUND, "the dashboard has no such file");
    return { content: await readFile(new URL(name, FOLDER)), contentType };
  },
};
