// Signing in, with the link that the recognizer prints or with a form.
import { h } from './preact/preact.mjs';
import { useLayoutEffect, useRef } from './preact/hooks.mjs';
import { createSession } from './api.js';
import { Field } from './controls.js';
import { useAction } from './hooks.js';
import { ErrorNotice } from './layout.js';
import { connect } from './live.js';

/** @param {string} token */
const signIn = token => createSession(token).finally(() => connect());

/** Removes the token from the address and the tab's history, and returns it. */
function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (token !== null) history.replaceState(null, '', location.pathname);
  return token;
}

/** Connects to the recognizer, and signs in whenever the address has a token. Returns the action that SignIn shares. */
export function useSession() {
  const session = useAction();
  const { handle } = session;
  useLayoutEffect(() => {
    const followLink = () => {
      const token = takeTokenFromAddress();
      if (token === null) connect();
      else handle(() => signIn(token))();
    };
    followLink();
    addEventListener('hashchange', followLink);
    return () => removeEventListener('hashchange', followLink);
  }, [handle]);
  return session;
}

/** @param {{session: ReturnType<typeof useSession>}} props */
export function SignIn({ session }) {
  const token = useRef(/** @type {HTMLInputElement | null} */ (null));
  useLayoutEffect(() => token.current?.focus(), []);
  return h('form', { class: 'card stack sign-in', onSubmit: session.handle(() => signIn(token.current?.value ?? '')) },
    h('h2', null, 'Sign in'),
    h('p', { class: 'quiet' }, 'Open the link that the recognizer printed, or enter the token from the file ', h('code', null, 'web-token'),
      ' in its state folder. If its config sets ', h('code', null, 'web.token'), ', enter that.'),
    h(Field, { caption: 'Token' }, h('input', { ref: token, type: 'password', name: 'token', required: true, autocomplete: 'current-password' })),
    h(ErrorNotice, { error: session.error }),
    h('button', { class: 'primary' }, 'Sign in'));
}
