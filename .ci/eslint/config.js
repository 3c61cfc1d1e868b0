// Lints the report's scripts. `make lint` runs it from the top of the checkout.

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

import js from "@eslint/js";
import globals from "globals";

const linesOf = new Map();

// The page joins its scripts into one module, so each uses names that the others define. Each is
// linted with the others appended, and only the messages about its own lines are kept.
const withTheOtherScripts = {
  preprocess(text, file) {
    linesOf.set(file, text.split("\n").length);
    const others = readdirSync(dirname(file))
      .map((name) => join(dirname(file), name))
      .filter((path) => path.endsWith(".js") && path !== file);
    return [[text, ...others.map((path) => readFileSync(path, "utf8"))].join("\n")];
  },
  postprocess: ([messages], file) =>
    messages.filter((message) => message.fatal || message.line <= linesOf.get(file)),
};

export default [
  js.configs.recommended,
  {
    files: ["workflow/**/*.js"],
    processor: withTheOtherScripts,
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
];
