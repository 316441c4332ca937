import { expect, test } from "@jest/globals";
import { Scrapers } from "./scrapers.ts";

/** With a stand-in for an API server that takes any token but "forged" for the user of that name. */
function scrapersOf() {
  const server = { allowed: ["prometheus"], isUp: true, calls: 0 };
  async function call({ body: { spec } }) {
    server.calls++;
    if (!server.isUp) throw new Error("unreachable");
    const identity = { authenticated: spec.token !== "forged", user: { username: spec.token } };
    return { status: spec.token ? identity : { allowed: server.allowed.includes(spec.user) } };
  }
  return { server, scrapers: new Scrapers({ call }) };
}

test.each([
  [undefined, 401],
  ["Basic prometheus", 401],
  ["Bearer forged", 401],
  ["Bearer tenant", 403],
  ["Bearer prometheus", 200],
])("the header %s gets %s", async (header, status) => {
  expect(await scrapersOf().scrapers.statusFor(header)).toBe(status);
});

test("a right that is taken away ends within a minute", async () => {
  const { server, scrapers } = scrapersOf();
  await scrapers.statusFor("Bearer prometheus", 0);
  server.allowed = [];
  expect(await scrapers.statusFor("Bearer prometheus", 59_999)).toBe(200);
  expect(await scrapers.statusFor("Bearer prometheus", 60_000)).toBe(403);
});

test("while the API server is down, only a known scraper gets in", async () => {
  const { server, scrapers } = scrapersOf();
  await scrapers.statusFor("Bearer prometheus", 0);
  server.isUp = false;
  expect(await scrapers.statusFor("Bearer prometheus", 600_000)).toBe(200);
  await expect(scrapers.statusFor("Bearer tenant", 600_000)).rejects.toThrow("unreachable");
});

test("many unknown tokens cost few reviews, and do not shut a known scraper out", async () => {
  const { server, scrapers } = scrapersOf();
  await scrapers.statusFor("Bearer prometheus", 0);
  for (let each = 0; each < 200; each++) await scrapers.statusFor(`Bearer tenant-${each}`, 60_000);
  expect(server.calls).toBeLessThan(50);
  expect(await scrapers.statusFor("Bearer prometheus", 60_000)).toBe(200);
});
