import js from "@eslint/js";

export default [
  { ignores: [".*/", "build*/"] },
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc knows the browser's names.
      "no-shadow": "error",
      "prefer-const": "error",
      eqeqeq: ["error", "smart"],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Users' text must stay text.",
        })),
      ],
    },
  },
];
