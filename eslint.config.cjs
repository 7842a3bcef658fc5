// CommonJS, so that NODE_PATH finds the packages that .ci/install keeps outside the checkout.
const js = require("@eslint/js");
const typescript = require("typescript-eslint");

module.exports = [
  { ignores: ["bin", "dist", "**/target", "eslint.config.cjs"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  {
    files: ["runtime/internal/observe/api/ui/*.js"],
    languageOptions: { globals: require("globals").browser },
    // Events are other people's text.
    rules: { "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "outerHTML" }, { property: "insertAdjacentHTML" }] },
  },
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }] } },
];
