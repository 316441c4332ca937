import { Application, ApplicationHealth, keyOf } from "@slipway/resources";
import type { Wake } from "@slipway/runtime";
import type { ReportingContext } from "../context.ts";

export function watch({ cluster, scope }: ReportingContext, wake: Wake): void {
  // Once the Application is gone, its record's finalizer can be removed.
  cluster.onChange(Application, ({ object, after }) => after ?? wake(keyOf(object.metadata)));
  scope.onChange(() => cluster.peek(ApplicationHealth).forEach(({ metadata }) => wake(keyOf(metadata))));
}
