// Pack the page, the runtime and perhaps a model into one HTML file, which needs no server.
//
//   node build.js [MODEL.onnx] [--output dist/index.html]

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";

const here = dirname(fileURLToPath(import.meta.url));
const options = { output: { type: "string", default: join(here, "dist/index.html") } };
const { values: { output }, positionals: [model] } = parseArgs({ options, allowPositionals: true });

const { outputFiles: [script] } = await build({
  entryPoints: [join(here, "page/main.js")],
  bundle: true,
  minify: true,
  write: false,
  format: "esm",
  loader: { ".wasm": "binary" },
  define: { PACKED_MODEL: JSON.stringify(model ? readFileSync(model, "base64") : "") },
});
const page = readFileSync(join(here, "page/template.html"), "utf8");
mkdirSync(dirname(output), { recursive: true });
writeFileSync(output, page.replace("/* script */", () => script.text));
console.log(`Open ${output} in a browser, or put it on any web host.`);
