// Installed as they are, these packages would weigh 200 MB: each comes in several module formats with source maps, or
// for six platforms. So the build puts what runs into dist/node_modules, where Node looks first.
import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const FOLDER = "dist/node_modules";

/** Each becomes one file, with what it depends on. */
const BUNDLED = [
  "@anthropic-ai/sdk",
  "@google/genai",
  "@hono/node-server",
  "@modelcontextprotocol/sdk",
  "bullmq",
  "diff",
  "hono",
  "onnxruntime-common",
  "openai",
];

/** These look for their binaries beside their own files, so the files are copied. The runtime is only this platform's. */
const COPIED: Record<string, string[]> = {
  "onnxruntime-node": ["dist", `bin/napi-v3/${process.platform}/${process.arch}`],
  "web-tree-sitter": ["web-tree-sitter.js", "web-tree-sitter.cjs", "web-tree-sitter.wasm"],
};

export const VENDORED = [...BUNDLED, ...Object.keys(COPIED)];

async function bundlePackage(name: string, imported: string[], external: string[]): Promise<string[]> {
  const used = [...new Set(imported)].filter((path) => path === name || path.startsWith(`${name}/`));
  const parts = used.length > 0 ? used : [name];
  const exports = Object.fromEntries(parts.map((part) => [part.replace(name, "."), "./index.js"]));
  mkdirSync(`${FOLDER}/${name}`, { recursive: true });
  writeFileSync(`${FOLDER}/${name}/package.json`, `${JSON.stringify({ name, type: "commonjs", exports })}\n`);
  const { metafile } = await build({
    stdin: { contents: parts.map((part) => `export * from "${part}";`).join("\n"), resolveDir: "." },
    outfile: `${FOLDER}/${name}/index.js`,
    bundle: true,
    format: "cjs",
    platform: "node",
    target: "node20",
    // Only from an ES module can esbuild list the names, which an `import` of the result needs.
    mainFields: ["module", "main"],
    // Without its optional native part, msgpackr uses JavaScript.
    external: [...external, "msgpackr-extract"],
    minifyWhitespace: true,
    lineLimit: 120,
    metafile: true,
    logLevel: "warning",
  });
  return Object.keys(metafile.inputs);
}

function copyPackage(name: string, parts: string[]): string {
  for (const part of ["package.json", ...parts].filter((path) => existsSync(`node_modules/${name}/${path}`))) {
    cpSync(`node_modules/${name}/${part}`, `${FOLDER}/${name}/${part}`, { recursive: true });
  }
  return `node_modules/${name}/package.json`;
}

/**
 * `imported` are the paths that `src/` imports, and `installed` the packages that an install does bring. Returns the
 * files that were copied from.
 */
export async function vendorPackages(imported: string[], installed: string[]): Promise<string[]> {
  const bundled = await Promise.all(BUNDLED.map((name) => bundlePackage(name, imported, installed)));
  return [...bundled.flat(), ...Object.entries(COPIED).map(([name, parts]) => copyPackage(name, parts))];
}
