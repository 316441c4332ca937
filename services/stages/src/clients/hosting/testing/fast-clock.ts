import { jest } from "@jest/globals";

/** Runs `work` with the monotonic clock 200 times as fast, so that the allowance for a host's lag soon runs out. */
export async function withFastClock(work) {
  const realNow = performance.now.bind(performance);
  const start = realNow();
  const spy = jest.spyOn(performance, "now").mockImplementation(() => start + (realNow() - start) * 200);
  try {
    return await work();
  } finally {
    spy.mockRestore();
  }
}
