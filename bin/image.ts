// The entry point of the production image, which leaves out `slipway demo` and `slipway sandbox`.
import { main } from "./main.ts";

await main([]);
