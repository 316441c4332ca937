import { expect, jest, test } from "@jest/globals";
import { Metrics } from "./metrics.ts";
import { serveProbes } from "./probes.ts";

const scrapers = { statusFor: async (header) => (header === "Bearer good" ? 200 : 401) };

test.each([
  ["0.0.0.0", scrapers, "/metrics", "", 401],
  ["::", scrapers, "/metrics?x", "", 401],
  ["10.0.0.1", scrapers, "/metrics", "Bearer bad", 401],
  ["0.0.0.0", scrapers, "/metrics", "Bearer good", 200],
  ["0.0.0.0", scrapers, "/healthz", "", 200],
  ["0.0.0.0", scrapers, "/readyz", "", 200],
  ["0.0.0.0", undefined, "/metrics", "", 200],
  ["127.0.0.1", scrapers, "/metrics", "", 200],
])(
  "bound to %s, with scrapers %p, %s with the header %j gets %s",
  async (address, given, path, authorization, status) => {
    const server = await serveProbes("127.0.0.1:0", new Metrics(), { ready: true }, given);
    const { port } = server.address();
    // It only claims the address, so that the test opens no port beyond loopback.
    jest.spyOn(server, "address").mockReturnValue({ address, port });
    try {
      expect((await fetch(`http://127.0.0.1:${port}${path}`, { headers: { authorization } })).status).toBe(
        status,
      );
    } finally {
      server.close().closeAllConnections();
    }
  },
);
