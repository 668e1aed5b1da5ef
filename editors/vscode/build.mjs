import { copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const common = { bundle: true, minify: true, metafile: true, outdir: "dist", target: "es2022" };

await rm("dist", { recursive: true, force: true });
const builds = await Promise.all([
  build({ ...common, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] }),
  build({ ...common, entryPoints: { chat: "webview/main.ts" }, loader: { ".ttf": "file" } }),
]);

// The bundles hold other people's code, so their licences travel with them.
const inputs = builds.flatMap((result) => Object.keys(result.metafile.inputs));
const packages = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
const notices = [];
for (const folder of packages) {
  for (const name of (await readdir(folder)).filter((name) => /^licen[sc]e/i.test(name))) {
    notices.push(`${folder.split("node_modules/").pop()}\n\n${await readFile(`${folder}/${name}`, "utf8")}`);
  }
}
await writeFile("dist/NOTICES.txt", notices.join("\n\n---\n\n"));
await copyFile("../../LICENSE", "LICENSE");
