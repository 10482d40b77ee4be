// Builds src/client as a package with no dependencies.
//
// The SDK's code needs nothing, but its types are inferred from the contract's Zod schemas. So for each module of the
// contract that it takes types from, the compiler is made to spell those types out, and that text takes the module's place.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "vite";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const OUT = join(ROOT, "packages/client/dist");

const SPELLED = `
type Spelled<T> = T extends object ? { [K in keyof T]: Spelled<T[K]> } : T;
declare function spell<T>(): Spelled<T>;`;
/** The generic types of operations.ts cannot be spelled out, so they become look-ups in a table of every operation. */
const OPERATION_TABLE = `
import type { Output, Sent, OPERATIONS } from "../../../src/contract/operations.ts";
import type { OperationName } from "../../../src/contract/routes.ts";
export const Operations = spell<{
  [N in OperationName]: { sent: Sent<N>; output: Output<N>; answer: (typeof OPERATIONS)[N]["answer"] };
}>();`;
const OPERATION_TYPES = `
export type OperationName = keyof Operations;
export type Sent<N extends OperationName> = Operations[N]["sent"];
export type Output<N extends OperationName> = Operations[N]["output"];
export type Answering<A> = { [N in OperationName]: Operations[N]["answer"] extends A ? N : never }[OperationName];
`;

const read = (...path) => readFileSync(join(...path), "utf8");
const clientFiles = readdirSync(join(ROOT, "src/client")).filter((name) => !name.endsWith(".test.ts"));

/** The names that the SDK takes from each module of the contract. */
function contractImports() {
  const modules = new Map();
  for (const file of clientFiles) {
    for (const [, names, module] of read(ROOT, "src/client", file).matchAll(
      /\{([^{}]*)\} from "\.\.\/contract\/(.*)\.ts"/g,
    )) {
      modules.set(module, new Set([...(modules.get(module) ?? []), ...names.replaceAll("type ", "").match(/\w+/g)]));
    }
  }
  return modules;
}

/** A source whose declarations hold the module's types in full. The compiler prints only a value's inferred type. */
function spellingSource(module, names) {
  if (module === "operations") return SPELLED + OPERATION_TABLE;
  const values = [...names].map((name) => `export const ${name} = spell<contract.${name}>();`);
  return [`import type * as contract from "../../../src/contract/${module}.ts";`, SPELLED, ...values].join("\n");
}

function writeDeclarations(work) {
  const modules = [...contractImports()].map(([module, names], i) => ({
    module,
    spelling: /^import /m.test(read(ROOT, "src/contract", `${module}.ts`)) ? `spelled-${i}` : undefined,
    names,
  }));
  for (const { module, names, spelling } of modules) {
    if (spelling) writeFileSync(join(work, `${spelling}.ts`), spellingSource(module, names));
  }
  const compilerOptions = { rootDir: ROOT, outDir: "out", emitDeclarationOnly: true };
  const config = { extends: join(ROOT, "tsconfig.json"), compilerOptions, include: ["*.ts", "../../../src/client"] };
  writeFileSync(join(work, "tsconfig.json"), JSON.stringify(config));
  execFileSync(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", work], {
    stdio: ["ignore", 2, 2],
  });

  const write = (path, text) => {
    mkdirSync(dirname(join(OUT, path)), { recursive: true });
    writeFileSync(join(OUT, path), text.replace(/(from "\..*)\.ts"/g, '$1.js"'));
  };
  const copy = (path) => write(path, read(work, "out/src", path));
  for (const file of clientFiles) copy(`client/${file.replace(/ts$/, "d.ts")}`);
  for (const { module, spelling } of modules) {
    if (!spelling) {
      copy(`contract/${module}.d.ts`);
      continue;
    }
    const types = read(work, "out", relative(ROOT, work), `${spelling}.d.ts`).replace(
      /^export declare const (\w+):/gm,
      "export type $1 =",
    );
    if (/\bimport\b|\bany\b(?!["?:])/.test(types))
      throw new Error(`the types of contract/${module}.ts were not all spelled out`);
    write(`contract/${module}.d.ts`, module === "operations" ? types + OPERATION_TYPES : types);
  }
}

await build({
  configFile: false,
  root: ROOT,
  logLevel: "warn",
  build: {
    lib: { entry: "src/client/index.ts", formats: ["es"], fileName: () => "index.js" },
    outDir: OUT,
    emptyOutDir: true,
    minify: false,
    target: "es2022",
  },
});
// Inside the repository, so that the compiler finds its packages.
const work = mkdtempSync(join(ROOT, "packages/client/.build-"));
try {
  writeDeclarations(work);
} finally {
  rmSync(work, { recursive: true });
}
