// Generates the records' types from the project's schemas, and compiles the package.

import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

process.chdir(import.meta.dirname);
mkdirSync("src/generated", { recursive: true });
for (const [file, name] of Object.entries({ event: "AnyEvent", decision: "Decision" })) {
  const { $ref, ...schema } = JSON.parse(readFileSync(`../../schemas/${file}.json`, "utf8"));
  // The engine ignores a field that it does not know, so the compiler should catch a misspelt one.
  for (const record of Object.values(schema.$defs)) record.additionalProperties ??= false;
  const root = $ref ? { ...schema.$defs[name], $defs: schema.$defs } : schema;
  writeFileSync(`src/generated/${file}.ts`, await compile(root, name, { bannerComment: "" }));
}
rmSync("dist", { recursive: true, force: true });
process.exitCode = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" }).status ?? 1;
