import { Console } from "node:console";
import { PassThrough } from "node:stream";
import { expect, test } from "@jest/globals";
import { pino } from "pino";
import { muteConsole } from "./console.ts";

test("what a library prints does not reach the log, but where it did so does", () => {
  const output = new PassThrough();
  const target = new Console(output);
  muteConsole(pino(output), target);
  target.log("reader closed", new Error('parse error [0]: {"env":[{"value":"hunter2"}]}'));
  for (const method of ["error", "info", "trace"]) target[method]("hunter2");

  const text = String(output.read());
  expect(text).not.toContain("hunter2");
  expect(JSON.parse(text.split("\n")[0]!).from).toContain("console.test.ts");
});
