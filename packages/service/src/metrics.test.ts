import { expect, test } from "@jest/globals";
import { Gauge } from "prom-client";
import { Metrics } from "./metrics.ts";

const family = { name: "info", help: "About it.", type: "gauge" };

test("a streamed family reads as the library would write it, whatever its labels hold", async () => {
  const labels = { name: 'a"b\\c\nd', empty: "" };
  const [streamed, built] = [new Metrics(), new Metrics()];
  streamed.stream({ ...family, samples: () => [{ labels, value: 0.5 }] });
  new Gauge({ ...family, labelNames: Object.keys(labels), registers: [built] }).set(labels, 0.5);
  expect((await streamed.metrics()).trim()).toBe((await built.metrics()).trim());
});

test("samples are worked out only as the scrape is read", async () => {
  const metrics = new Metrics();
  let made = 0;
  metrics.stream({
    ...family,
    *samples() {
      for (; made < 10_000; made++) yield { labels: { name: `app-${made}` }, value: 1 };
    },
  });
  await metrics.chunks().next();
  expect(made).toBeLessThan(2000);
  made = 0;
  expect((await metrics.metrics()).match(/^info\{name="app-\d+"\} 1$/gm)).toHaveLength(10_000);
});
