import { z } from "zod";
import { readBoot } from "../host/deployments.ts";
import { messageOf, parseJson } from "../host/files.ts";
import { type HookResult, TerminalError } from "../host/host.ts";
import type { Machine } from "../host/machine.ts";
import { readUpgrade } from "../host/records.ts";
import type { HookName } from "../host/settings.ts";

const hookOutput = z.object({
  result: z.enum(["ok", "wait", "fail"]),
  message: z.string().default(""),
  value: z.unknown().optional(),
});

export interface HookOutput extends HookResult {
  readonly value?: unknown;
}

/** Undefined when no such hook is configured. One that crashes, hangs or prints invalid output has failed. */
export async function callHook(
  machine: Machine,
  hook: HookName,
  input: object = {},
): Promise<HookOutput | undefined> {
  const { hooks, hookTimeoutSeconds, sysroot } = machine.config;
  const command = hooks[hook];
  if (command === undefined) return undefined;

  const [{ stateroot: booted }, upgrade] = [await readBoot(machine), await readUpgrade(machine)];
  const context = { hook, sysroot, booted, from: upgrade?.from, to: upgrade?.to };
  const signal = AbortSignal.timeout(hookTimeoutSeconds * 1000);
  try {
    const output = await machine.run(command, { input: JSON.stringify({ ...context, ...input }), signal });
    return parseJson(output, hookOutput, "its answer");
  } catch (error) {
    const why = signal.aborted ? `no answer after ${hookTimeoutSeconds}s` : messageOf(error);
    return { result: "fail", message: `the ${hook} hook: ${why}` };
  }
}

/** The hook's `value`. A `fail` result throws a `TerminalError`, and `wait` throws an error that is retried. */
export async function hookValue<T>(
  machine: Machine,
  hook: HookName,
  input: object,
  value: z.ZodType<T>,
): Promise<T | undefined> {
  const output = await callHook(machine, hook, input);
  if (output === undefined) return undefined;
  if (output.result === "wait") throw new Error(`waiting for the ${hook} hook: ${output.message}`);
  if (output.result === "fail") throw new TerminalError(output.message || `the ${hook} hook failed`);
  const parsed = value.safeParse(output.value);
  if (parsed.success) return parsed.data;
  throw new TerminalError(`the ${hook} hook gave a wrong value: ${parsed.error.issues[0]?.message}`);
}
