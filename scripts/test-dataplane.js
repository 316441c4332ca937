// Runs test/dataplane, where the sandbox's pod addresses are local ones.
import { runInPrivateNetwork } from "./private-network.js";

/** The ranges from which the sandbox's node gives out pod addresses. */
const POD_NETWORKS = ["198.51.100.0/24", "203.0.113.0/24"];

await runInPrivateNetwork("dataplane", POD_NETWORKS);
