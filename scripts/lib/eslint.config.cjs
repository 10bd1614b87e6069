// For the runners' plug-ins. scripts/lint puts build/js-runners on NODE_PATH.
"use strict";

module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { ecmaVersion: 2022, globals: require("globals").node } },
];
