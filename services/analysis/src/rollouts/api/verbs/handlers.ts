// The API's verbs on one Rollout. The service and the CLI's fallback share them.
import type * as api from "@slipway/api/analysis";
import { checkedImages, checkedRevision, checkedTarget, checkedTime, type VerbRequest } from "../requests.ts";
import { pause, restart, retry } from "./control.ts";
import { aborting, promoting, undoing } from "./index.ts";
import { perform, type Requester, type Verb, type VerbPorts } from "./perform.ts";
import { rightToChangeTemplate, setImages } from "./template.ts";

type Handler<Request> = (request: Request, call: Requester) => Promise<{ outcome: api.Outcome }>;

export interface VerbHandlers {
  readonly promoteRollout: Handler<api.PromoteRolloutRequest>;
  readonly abortRollout: Handler<api.AbortRolloutRequest>;
  readonly retryRollout: Handler<api.RetryRolloutRequest>;
  readonly pauseRollout: Handler<api.PauseRolloutRequest>;
  readonly restartRollout: Handler<api.RestartRolloutRequest>;
  readonly undoRollout: Handler<api.UndoRolloutRequest>;
  readonly setImage: Handler<api.SetImageRequest>;
}

export function verbHandlers(ports: VerbPorts): VerbHandlers {
  const handler =
    <Request extends VerbRequest>(verbOf: (request: Request) => Verb): Handler<Request> =>
    async (request, call) => ({
      outcome: await perform(verbOf(request), checkedTarget(request), call, ports),
    });
  return {
    promoteRollout: handler(promoting),
    abortRollout: handler(() => aborting),
    retryRollout: handler(() => ({ name: "retry", readsStatus: true, decide: retry })),
    pauseRollout: handler(() => ({ name: "pause", inGit: "set `paused: true` in git", decide: pause })),
    restartRollout: handler((request) => {
      const at = checkedTime(request.at ?? new Date());
      return {
        name: "restart",
        inGit: "change `restartAt` in git",
        decide: (subject) => restart(subject, at),
      };
    }),
    undoRollout: handler(({ toRevision }) => undoing(checkedRevision(toRevision), ports.cluster.live)),
    setImage: handler((request) => {
      const images = checkedImages(request.images);
      return {
        name: "set image",
        inGit: "change the image in git",
        furtherRight: rightToChangeTemplate,
        decide: (subject) => setImages(subject, images),
      };
    }),
  };
}
