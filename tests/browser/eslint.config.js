// The paths are relative to the repository's root, from which `npm run lint` runs ESLint.

import js from "@eslint/js";
import globals from "globals";

const MARKUP_PROPERTIES = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", { code: 120 }],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["app/server/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...MARKUP_PROPERTIES.map((property) => ({ property, message: "Text from a scene must stay text." })),
      ],
    },
  },
  {
    files: ["tests/browser/**/*.js", "benchmark/*.mjs", "docs/*.mjs"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
