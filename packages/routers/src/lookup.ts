// What the services and the generators read from the registry.
import type { TrafficRouting } from "@slipway/resources";
import type { z } from "zod";
import { type NamedRouter, routersIn } from "./named-routers.ts";
import { ROUTERS } from "./registry.ts";
import { type Router, type RouterKind, WRITE_VERBS } from "./router.ts";

/** Undefined for a router that Slipway does not support, or a plugin's name outside `plugins`. */
export function findRouter({ name, field }: NamedRouter): Router | undefined {
  return name.includes("/") === (field !== name) ? ROUTERS.find((router) => router.name === name) : undefined;
}

/** The supported routers that a Rollout names. */
export function routersFor(routing: TrafficRouting | undefined): Router[] {
  return routersIn(routing).flatMap((named) => findRouter(named) ?? []);
}

const uses = ROUTERS.flatMap(({ kinds }) => kinds);

/** Each kind once, with every verb that some router writes it with. */
export const ROUTER_KINDS: readonly RouterKind[] = [...new Set(uses.map(({ kind }) => kind))].map((kind) => ({
  kind,
  writes: WRITE_VERBS.filter((verb) => uses.some((use) => use.kind === kind && use.writes.includes(verb))),
}));

/** By key under `trafficRouting`, in alphabetical order. */
export const ROUTER_SCHEMAS: z.ZodRawShape = Object.fromEntries(
  ROUTERS.toSorted((a, b) => a.name.localeCompare(b.name)).flatMap(({ name, schema }) =>
    schema ? [[name, schema]] : [],
  ),
);
