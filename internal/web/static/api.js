// The JSON API, and the one connection that brings the state and the pictures.

/** Calls the API. It throws an error whose message a user can act on. */
export async function call(method, path, body, signal) {
  let response;
  try {
    response = await fetch('api/' + path, { method, signal, body: body instanceof Blob ? body : JSON.stringify(body) });
  } catch (error) {
    throw error.name === 'AbortError' ? error : new Error('the recognizer does not answer; check that it is running');
  }
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw Object.assign(new Error(answer?.error ?? `the recognizer answered ${response.status}`), { status: response.status });
  return answer;
}

/** Tells of "state", "lost", "locked" and "picture". */
export const live = new EventTarget();
const tell = (type, detail) => live.dispatchEvent(new CustomEvent(type, { detail }));

export let state;
let source, address, timer, outages = 0, trails = false;
const screens = new Map(); // from an element in view to its camera

/** Calls a function with the state, now and at each change, until the signal ends. */
export function onState(signal, show) {
  live.addEventListener('state', () => show(state), { signal });
  show(state);
}

/**
 * Shows a list, and fetches it again whenever its revision changes. The function
 * that it returns does so at once.
 */
export function follow(signal, revision, path, show, failure) {
  let shown, fetching = false;
  const wanted = () => JSON.stringify([outages, state[revision], path()]);
  const refresh = async () => {
    if (fetching) return;
    for (fetching = true; shown !== wanted() && !signal.aborted;) {
      shown = wanted();
      try {
        show(await call('GET', path()));
        failure.show('');
      } catch (error) {
        failure.show(error.message);
      }
    }
    fetching = false;
  };
  onState(signal, refresh);
  return refresh;
}

/** Says whether an element that shows a camera is in view. Only those get pictures. */
export function want(element, camera, inView) {
  if (inView) screens.set(element, camera);
  else screens.delete(element);
  connectIn(50);
}

export function wantTrails(on) {
  trails = on;
  connectIn(0);
}

export function connectIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(connect, milliseconds);
}

function connect() {
  const query = new URLSearchParams([...new Set(screens.values())].sort().map(camera => ['camera', camera]));
  if (trails) query.set('trails', '');
  // A hidden tab costs nothing, and leaves the browser's connections to the others.
  const next = document.hidden ? undefined : 'api/live?' + query;
  if (next === address) return;
  source?.close();
  if (!(address = next)) return;
  source = new EventSource(address);
  source.addEventListener('state', event => {
    state = JSON.parse(event.data);
    tell('state');
  });
  source.addEventListener('picture', event => tell('picture', JSON.parse(event.data)));
  source.onerror = async () => {
    source.close();
    address = undefined;
    outages++;
    // An EventSource does not say why it failed.
    const error = await call('GET', 'state').then(() => null, e => e);
    if (error?.status === 401) return tell('locked');
    if (error) tell('lost');
    connectIn(1500);
  };
}

document.addEventListener('visibilitychange', () => connectIn(0));
