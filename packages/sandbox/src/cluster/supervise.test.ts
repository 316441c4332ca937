import { mkdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { tempDir } from "../testing/temp-dir.ts";
import { writePrivate } from "./files.ts";
import { layoutOf } from "./layout.ts";
import { launch } from "./supervise.ts";

const path = tempDir();

test.each([
  [undefined, 1],
  [2, 3],
])(
  "with restarts: %s, a process that ends before it is ready is started %d times",
  async (restarts, starts) => {
    const layout = layoutOf(path());
    mkdirSync(layout.logs);
    writePrivate(layout.certificate, "");
    const command = ["sh", "-c", "echo panic; exit 2"];
    const spec = { name: "server", command, readyUrls: ["http://127.0.0.1:1/readyz"], restarts };

    await expect(launch(layout, {}, spec, new AbortController().signal)).rejects.toThrow(
      "server ended with status 2",
    );
    expect(readFileSync(layout.log("server"), "utf8")).toBe("panic\n".repeat(starts));
  },
);
