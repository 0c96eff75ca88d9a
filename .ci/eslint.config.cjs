// tsc knows the browser's names, and reports any that is undefined.
module.exports = [require("@eslint/js").configs.recommended, { rules: { "no-undef": "off" } }];
