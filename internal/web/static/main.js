// The frame of the page: the header, the banners, and the view that the address names.
import { Fragment, h, render } from './preact/preact.mjs';
import { useEffect, useLayoutEffect, useRef, useState } from './preact/hooks.mjs';
import { sentence } from './format.js';
import { ConnectionContext } from './hooks.js';
import { onConnectionChange } from './live.js';
import { SignIn, useSession } from './signin.js';
import { Teach } from './teach.js';
import { ToastProvider } from './toast.js';
import { Train } from './train.js';
import { Watch } from './watch.js';
import { Zones } from './zones.js';
/** @import { Connection } from './live.js' */
/** @import { Bundles } from './types.js' */

// The first view is the default.
const views = [
  { hash: '#watch', name: 'Watch', component: Watch },
  { hash: '#teach', name: 'Teach', component: Teach },
  { hash: '#train', name: 'Train', component: Train },
  { hash: '#zones', name: 'Zones', component: Zones },
];
const viewInAddress = () => views.find(view => view.hash === location.hash) ?? views[0];

function App() {
  const connection = useConnection();
  const session = useSession();
  const { view, navigations } = useRoute();
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const { state, lost, signedOut } = connection;
  const title = state ? view.name + ' · Kinetrace' : 'Kinetrace';

  useEffect(() => {
    document.title = title;
  }, [title]);
  // After a navigation, the keyboard and screen readers start at the new view. The sign-in form keeps its focus.
  useLayoutEffect(() => {
    if (navigations > 0 && !main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [navigations]);

  return h(ConnectionContext.Provider, { value: connection },
    h(Header, { current: state && view.hash, bundles: state?.bundles }),
    h('p', { id: 'lost', class: 'notice bad', role: 'alert', hidden: !lost },
      'The recognizer does not answer, so what you see is out of date. Check that it is running; this page reconnects by itself.'),
    h('ul', { id: 'problems', class: 'notice bad', role: 'alert', 'aria-label': 'Problems' },
      !signedOut && [...new Set(state?.problems)].map(text => h('li', { key: text }, sentence(text)))),
    h('main', { ref: main, tabIndex: -1 },
      signedOut ? h(SignIn, { session }) : state && h(Fragment, null, h('h1', null, title), h(view.component, { key: navigations }))));
}

/** Returns the view that the address names, and how often the address has changed. */
function useRoute() {
  const [route, setRoute] = useState({ view: viewInAddress(), navigations: 0 });
  useLayoutEffect(() => {
    const onChange = () => setRoute(last => ({ view: viewInAddress(), navigations: last.navigations + 1 }));
    addEventListener('hashchange', onChange);
    return () => removeEventListener('hashchange', onChange);
  }, []);
  return route;
}

function useConnection() {
  const [connection, setConnection] = useState(/** @type {Connection} */ ({ outages: 0 }));
  useLayoutEffect(() => onConnectionChange(change => setConnection(last => ({ ...last, ...change }))), []);
  return connection;
}

/** @param {{current?: string, bundles?: Bundles}} props */
function Header({ current, bundles }) {
  return h('header', null,
    h('span', { class: 'brand' }, h('img', { src: 'icon.svg', alt: '', width: 26, height: 26 }), 'Kinetrace'),
    h('nav', { 'aria-label': 'Views' },
      views.map(({ hash, name }) => h('a', { key: hash, href: hash, 'aria-current': hash === current ? 'page' : undefined }, name))),
    h('span', { id: 'active', class: 'quiet' },
      bundles && (bundles.active === bundles.base && bundles.base_built_in ? 'Starter bundle' : 'Bundle ' + bundles.active)));
}

render(h(ToastProvider, null, h(App, null)), document.body);
