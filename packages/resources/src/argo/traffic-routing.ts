import { z } from "zod";
import { type Described, int32, optionals, schemaless } from "../schema.ts";

const string = z.string();

export interface TrafficRouting {
  readonly maxTrafficWeight?: number | undefined;
  readonly managedRoutes?: readonly { readonly name: string }[] | undefined;
  readonly plugins?: Readonly<Record<string, unknown>> | undefined;
  /** Every other key holds the settings of one router. */
  readonly [router: string]: unknown;
}

/** `routers` has the schema of each supported router's settings, by its key. */
export function trafficRoutingWith(routers: z.ZodRawShape): z.ZodType<TrafficRouting> {
  // Argo Rollouts' other routers are stored, so that the Rollout can say that they are not supported.
  const unsupported = ["ambassador", "apisix", "appMesh"].filter((name) => !(name in routers));
  return optionals({
    maxTrafficWeight: int32,
    managedRoutes: z.array(z.object({ name: string })),
    ...routers,
    plugins: schemaless(),
    ...Object.fromEntries(unsupported.map((name) => [name, schemaless()])),
  });
}

const textMatch = optionals({ exact: string, prefix: string, regex: string });

export const headerRoute = optionals({
  name: string,
  match: z.array(z.object({ headerName: string, headerValue: textMatch })),
});

export const mirrorRoute = optionals({
  match: z.array(optionals({ method: textMatch, path: textMatch, headers: z.record(string, textMatch) })),
  percentage: int32,
}).extend({ name: string });

export type TextMatch = Described<typeof textMatch>;
export type HeaderRoute = Described<typeof headerRoute>;
export type MirrorRoute = Described<typeof mirrorRoute>;

/** A step that adds a route. The router finds it again by its name alone. */
export type ManagedRoute =
  | { readonly setHeaderRoute: HeaderRoute & { readonly name: string } }
  | { readonly setMirrorRoute: MirrorRoute };
