import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { crc32 } from "node:zlib";
import { normalizePath } from "vite";

/** Lists what the app is built from, with checksums, by which `../build.rs` tells whether `prebuilt/` is current. */
const listSources = {
  name: "list-sources",
  generateBundle() {
    const root = normalizePath(import.meta.dirname);
    const modules = [...this.getModuleIds()]
      .map((id) => posix.relative(root, id))
      .filter((path) => /^src\//.test(path));
    const copied = readdirSync("public").map((name) => `public/${name}`);
    const paths = ["index.html", "package-lock.json", "tsconfig.json", "vite.config.js", ...copied, ...modules];
    const lines = paths.sort().map((path) => `${crc32(readFileSync(path))} ${path}\n`);
    this.emitFile({ type: "asset", fileName: "sources.txt", source: lines.join("") });
  },
};

export default {
  // The page lives under its token, so every address in it is relative.
  base: "./",
  plugins: [listSources],
  build: {
    // The content security policy allows nothing inline.
    assetsInlineLimit: 0,
    modulePreload: false,
    license: { fileName: "licenses.md" },
    // The token is new at each start, so names need no hash to outwit a cache.
    rolldownOptions: {
      output: {
        entryFileNames: "assets/[name].js",
        chunkFileNames: "assets/[name].js",
        assetFileNames: "assets/[name][extname]",
      },
    },
  },
};
