// Shows the view that the address names, once the recognizer has answered.
import { call, connectIn, live, state } from './api.js';
import { field, fill, h, list, problem, sentence } from './dom.js';
import { teach } from './teach.js';
import { train } from './train.js';
import { watch } from './watch.js';
import { zones } from './zones.js';

const views = new Map(Object.entries({ watch, teach, train, zones }));
const main = document.querySelector('main');
const lost = document.getElementById('lost');
const showProblems = list(document.getElementById('problems'), text => text, text => h('li', {}, sentence(text)));
let showing; // ends the view
const failure = problem(); // of signing in

function route() {
  const name = views.has(location.hash.slice(1)) ? location.hash.slice(1) : 'watch';
  showing?.abort();
  showing = new AbortController();
  for (const link of document.querySelectorAll('nav a')) {
    link.ariaCurrent = link.hash === '#' + name ? 'page' : null;
    if (link.ariaCurrent) document.title = link.textContent + ' · Kinetrace';
  }
  fill(main, h('h1', {}, document.title), views.get(name)(showing.signal));
}

async function signInWith(token) {
  try {
    await call('POST', 'session', { token });
  } finally {
    connectIn(0);
  }
}

/** Signs in if the address has a token, and takes that out of the address and the tab's history. */
function followLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (token === null) return false;
  history.replaceState(null, '', location.pathname);
  failure.during(() => signInWith(token))();
  return true;
}

function signIn() {
  if (main.querySelector('.sign-in')) return;
  showing?.abort();
  showing = undefined;
  lost.hidden = true;
  showProblems([]);
  document.querySelector('dialog')?.close();
  const token = h('input', { type: 'password', name: 'token', required: true, autocomplete: 'current-password' });
  const onsubmit = failure.during(() => signInWith(token.value));
  fill(main, h('form.card.stack.sign-in', { onsubmit },
    h('h2', {}, 'Sign in'),
    h('p.quiet', {}, 'Open the link that the recognizer printed, or enter the token from the file ', h('code', {}, 'web-token'),
      ' in its state folder. If its config sets ', h('code', {}, 'web.token'), ', enter that.'),
    field('Token', token), failure, h('button.primary', {}, 'Sign in')));
  token.focus();
}

live.addEventListener('state', () => {
  lost.hidden = true;
  showProblems(state.problems);
  const { active, base, base_built_in } = state.bundles;
  document.getElementById('active').textContent = active === base && base_built_in ? 'Starter bundle' : 'Bundle ' + active;
  if (!showing) route();
});
live.addEventListener('lost', () => (lost.hidden = false));
live.addEventListener('locked', signIn);
addEventListener('hashchange', () => {
  followLink();
  if (!showing) return;
  document.querySelector('dialog')?.close();
  route();
  main.focus({ preventScroll: true });
});
if (!followLink()) connectIn(0);
