import { Application, ApplicationHealth, keyOf } from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import type { ReportingContext } from "../context.ts";

export function watch({ cluster, scope }: ReportingContext, wake: Wake): void {
  cluster.onChange(ApplicationHealth, ({ object }) => wake(keyOf(object.metadata)));
  // The runner follows only Kargo's scope, and this is argocd-commenter's.
  scope.onChange(() => cluster.peek(Application).forEach(({ metadata }) => wake(keyOf(metadata))));
}
