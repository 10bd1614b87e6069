// For the runners' plug-ins and the HTML page. scripts/lint puts build/js-runners on NODE_PATH.
"use strict";

module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { ecmaVersion: 2022 } },
  { files: ["**/*.cjs"], languageOptions: { globals: require("globals").node } },
  { files: ["**/*.mjs"], languageOptions: { globals: require("globals").browser } },
];
