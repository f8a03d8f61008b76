import js from '@eslint/js';
import globals from 'globals';

const writesHtml = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.browser, Dygraph: 'readonly' } },
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', 100],
      'prefer-const': 'error',
      'no-restricted-properties': ['error', ...writesHtml.map((property) => ({ property }))],
    },
  },
  { files: ['tests/**'], languageOptions: { globals: globals.node } },
];
