// `make lint` runs ESLint from the repository's root, so the paths here start there.
import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import globals from 'globals';

export default [
  { ignores: ['internal/web/static/preact/'] },
  js.configs.recommended,
  { files: ['internal/web/static/**'], languageOptions: { globals: globals.browser }, ...hooks.configs['recommended-latest'] },
  { files: ['examples/javascript/**'], languageOptions: { globals: globals.nodeBuiltin } },
];
