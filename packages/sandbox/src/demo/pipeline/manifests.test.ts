import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { parseAllDocuments } from "yaml";
import { applications, firstRollout, projectContents, projectManifest } from "./manifests.ts";

const login = { username: "USERNAME", password: "PASSWORD" };
const config = {
  project: "shop",
  images: { repoURL: "registry.example.com/checkout", ...login },
  git: { repoURL: "https://git.example.com/config.git", ...login },
};

test.each([
  ["pipeline", [projectManifest(config), ...projectContents(config), ...applications(config)]],
  ["pipeline/repository", [firstRollout(config)]],
])("but for addresses and passwords, the demo uses exactly what examples/%s holds", (path, manifests) => {
  const folder = new URL(`../../../../../examples/${path}/`, import.meta.url);
  const examples = readdirSync(folder)
    .filter((file) => file.endsWith(".yaml"))
    .flatMap((file) => parseAllDocuments(readFileSync(new URL(file, folder), "utf8")))
    .map((document) => document.toJS());
  expect(new Set(examples)).toEqual(new Set(manifests));
});
