import { expect, test } from "@jest/globals";
import { Status } from "nice-grpc";
import { backtest } from "./index.ts";

test("refuses a template that is nested too deep", async () => {
  const jsonBody = `${'{"a":'.repeat(6000)}1${"}".repeat(6000)}`;
  const request = {
    namespace: "shop",
    template: "deep",
    clusterScope: false,
    specJson: `{"metrics":[{"name":"m","provider":{"web":{"url":"http://127.0.0.1:1/","jsonBody":${jsonBody}}}}]}`,
    args: {},
    start: new Date(0),
    end: new Date(1000),
  };
  await expect(backtest(request, {}, {}, {}).next()).rejects.toMatchObject({
    code: Status.INVALID_ARGUMENT,
    details: expect.stringContaining(
      "nested more than 256 levels deep, under spec.metrics.0.provider.web.jsonBody",
    ),
  });
});
