import { setMaxListeners } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { getPriority, tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { WorkerPool } from "./pool.ts";

const SCRIPT = `
  import { getPriority } from "node:os";
  import { defineTask } from "./task.ts";
  import { serveTasks } from "./serve.ts";
  const hoard = (make) => () => { for (const kept = []; ; ) kept.push(make()); };
  serveTasks([
    defineTask("echoing", (input) => input),
    defineTask("failing", () => { throw new RangeError("too far", { cause: new Error("a secret") }); }),
    defineTask("looping", () => { for (;;); }),
    defineTask("hoarding objects", hoard(() => ({}))),
    defineTask("hoarding arrays", hoard(() => Array(4_000_000).fill(0.5))),
    defineTask("hoarding JSON", hoard(() => JSON.parse("[" + "{},".repeat(1_300_000) + "1]"))),
    defineTask("reading the priority", () => getPriority()),
    defineTask("reading the environment", () => Object.keys(process.env)),
    defineTask("reading the pid", () => process.pid),
  ]);`;

const dir = mkdtempSync(join(tmpdir(), "slipway-workers-"));
const script = pathToFileURL(join(dir, "worker.cjs"));
const never = new AbortController().signal;
const task = (name, timeoutSeconds = 120) => ({ name, timeoutSeconds });
let pool;
const offloadIn = (namespace, name = "run", signal = never) => pool.offloadFor({ namespace, name }, signal);

beforeAll(() =>
  build({
    stdin: { contents: SCRIPT, resolveDir: new URL(".", import.meta.url).pathname },
    bundle: true,
    platform: "node",
    outfile: script.pathname,
  }),
);
beforeEach(() => (pool = new WorkerPool({ script, heapMiB: 256 })));
afterEach(() => pool.stop());
afterAll(() => rmSync(dir, { recursive: true }));

test("gives a task's output, or the name and message of its error", async () => {
  expect(await offloadIn("a")(task("echoing"), { list: [1, NaN] })).toEqual({ list: [1, NaN] });
  const error = await offloadIn("a")(task("failing")).catch((thrown) => thrown);
  expect([error.name, error.message, error.cause]).toEqual(["RangeError", "too far", undefined]);
});

test("input that cannot be copied fails its task, and leaves every worker free", async () => {
  for (let index = 0; index < 8; index++)
    await expect(offloadIn("a")(task("echoing"), () => {})).rejects.toThrow("could not be cloned");
  expect(await offloadIn("a")(task("echoing"), 1)).toBe(1);
});

test("a task is stopped at its time limit, and its namespace goes on at a low priority", async () => {
  await expect(offloadIn("a")(task("looping", 0.2))).rejects.toThrow("looping took more than 0.2 s");
  expect(await offloadIn("a")(task("reading the priority"))).toBe(Math.min(getPriority() + 10, 19));
  expect(await offloadIn("b")(task("reading the priority"))).toBe(getPriority());
});

test.each(["objects", "arrays", "JSON"])(
  "a task that hoards %s is stopped at the memory limit",
  async (what) => {
    await expect(offloadIn("a")(task(`hoarding ${what}`))).rejects.toThrow(
      "needs more than 256 MiB of memory",
    );
    expect(await offloadIn("a")(task("echoing"), 1)).toBe(1);
  },
);

test.each([
  ["one namespace", () => "a"],
  ["as many namespaces as there are workers", (name) => name],
])("endless tasks in %s hold up no other", async (_name, namespaceOf) => {
  const cancel = new AbortController();
  setMaxListeners(0, cancel.signal);
  const endless = ["1", "2", "3", "4"].map((name) =>
    offloadIn(namespaceOf(name), name, cancel.signal)(task("looping")),
  );
  expect(await offloadIn("b")(task("echoing"), 1)).toBe(1);
  cancel.abort(new Error("cancelled"));
  for (const each of await Promise.allSettled(endless)) expect(each.reason.message).toBe("cancelled");
});

test("the objects of a namespace take turns", async () => {
  const order = [];
  const echo = async (name) => order.push(await offloadIn("a", name)(task("echoing"), name));
  await Promise.all(["busy", "busy", "busy", "quiet"].map(echo));
  expect(order).toEqual(["busy", "quiet", "busy", "busy"]);
});

test("a worker has none of the service's environment", async () => {
  expect(await offloadIn("a")(task("reading the environment"))).not.toContain("PATH");
});

test("a worker that was killed is replaced, and no task fails for it", async () => {
  const pid = await offloadIn("a")(task("reading the pid"));
  process.kill(pid, "SIGKILL");
  expect(await offloadIn("a")(task("reading the pid"))).not.toBe(pid);
});
