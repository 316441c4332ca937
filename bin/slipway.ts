#!/usr/bin/env node
import { sandboxCommands } from "@slipway/sandbox/commands";
import { main } from "./main.ts";

await main(sandboxCommands());
