// Runs test/peers. The real Argo Rollouts, Argo CD and Kargo listen on every address, so they get a private network.
import { runInPrivateNetwork } from "./private-network.js";

await runInPrivateNetwork("peers");
