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
  const refused = schemaless().describe("Not supported: this router makes the Rollout invalid.");
  return optionals({
    maxTrafficWeight: int32.describe(
      "The weight that stands for all requests, such as 1000 for steps of 0.1%. Only the Gateway API, NGINX and pod-label routers allow another value. Defaults to `100`.",
    ),
    managedRoutes: z
      .array(z.object({ name: string.describe("The name that a step gives to the route.") }))
      .describe(
        "The routes that `setHeaderRoute` and `setMirrorRoute` steps may create, in order of precedence.",
      ),
    ...routers,
    plugins: schemaless().describe(
      "Settings under the key `argoproj-labs/gatewayAPI` for Gateway API routes, or `slipway/pod-labels` for a plain Service. Both routers are built in, and other plugins are not supported.",
    ),
    ...Object.fromEntries(unsupported.map((name) => [name, refused])),
  }).describe(
    "The routers that split requests by weight, so that the canary's share does not depend on its number of pods. If you name several, all get the same weights.",
  );
}

const textMatch = optionals({
  exact: string.describe("Matches exactly this text."),
  prefix: string.describe("Matches any text that starts with this."),
  regex: string.describe("Matches text by this RE2 pattern."),
});
const ONE_TEST = "Set exactly one of `exact`, `prefix` and `regex`.";

const routeName = string.describe(
  "The name of the route. It must be listed in `trafficRouting.managedRoutes`.",
);

export const headerRoute = optionals({
  name: routeName,
  match: z
    .array(
      z.object({
        headerName: string.describe("The name of the request header."),
        headerValue: textMatch.describe(
          `The test for the header's value. ${ONE_TEST} ALB supports only \`exact\`.`,
        ),
      }),
    )
    .describe("The headers that send a request to the canary. Leave this out to remove the route."),
});

export const mirrorRoute = optionals({
  match: z
    .array(
      optionals({
        method: textMatch.describe(`The test for the request's HTTP method. ${ONE_TEST}`),
        path: textMatch.describe(`The test for the request's path. ${ONE_TEST}`),
        headers: z.record(string, textMatch).describe(`The test for each header, by its name. ${ONE_TEST}`),
      }),
    )
    .describe(
      "The requests to copy. A request must pass all the tests of any one entry. Leave this out to remove the route.",
    ),
  percentage: int32.describe(
    "The percentage of the matching requests to copy, from 0 to 100. Defaults to `100`.",
  ),
}).extend({ name: routeName });

export type TextMatch = Described<typeof textMatch>;
export type HeaderRoute = Described<typeof headerRoute>;
export type MirrorRoute = Described<typeof mirrorRoute>;

/** A step that adds a route. The router finds it again by its name alone. */
export type ManagedRoute =
  | { readonly setHeaderRoute: HeaderRoute & { readonly name: string } }
  | { readonly setMirrorRoute: MirrorRoute };
