// The one stream of server-sent events that brings the recognizer's state and all cameras' pictures.
import { getState, Refusal } from './api.js';
/** @import { Picture, State } from './types.js' */

/**
 * @typedef {object} Connection
 * @property {State} [state] The latest state, once one has arrived.
 * @property {number} outages How often the stream had broken before that state arrived.
 * @property {boolean} [lost] The recognizer does not answer.
 * @property {boolean} [signedOut] The recognizer asks for a token.
 */

const retryMilliseconds = 1500;
// Cameras that come into view within this time share one reconnection.
const batchMilliseconds = 50;

/** @type {Set<{camera: string, onPicture: (picture: Picture) => void}>} */
const subscribers = new Set();
/** @type {(change: Partial<Connection>) => void} */
let report = () => {};
/** @type {{url: string, events: EventSource} | undefined} */
let stream;
let timer = 0, outages = 0, trails = false;

/** Sets the function that is told of each change of the connection. @param {typeof report} listener */
export function onConnectionChange(listener) {
  report = listener;
}

/**
 * Asks for a camera's pictures, until the returned function is called.
 * @param {string} camera @param {(picture: Picture) => void} onPicture
 */
export function subscribeToPictures(camera, onPicture) {
  const subscriber = { camera, onPicture };
  subscribers.add(subscriber);
  connect(batchMilliseconds);
  return () => {
    subscribers.delete(subscriber);
    connect(batchMilliseconds);
  };
}

/** Asks for pictures to come with their trajectories, until the returned function is called. */
export function requestTrails() {
  trails = true;
  connect();
  return () => {
    trails = false;
    connect();
  };
}

/** Opens the stream after a delay, or opens it again if other cameras are wanted by then. */
export function connect(milliseconds = 0) {
  clearTimeout(timer);
  timer = setTimeout(update, milliseconds);
}

function update() {
  const cameras = new Set([...subscribers].map(subscriber => subscriber.camera));
  const query = new URLSearchParams([...cameras].sort().map(camera => ['camera', camera]));
  if (trails) query.set('trails', '');
  // A hidden tab closes its stream. That saves work, and frees one of the browser's six connections.
  const url = document.hidden ? undefined : 'api/live?' + query;
  if (url === stream?.url) return;
  stream?.events.close();
  stream = url ? { url, events: open(url) } : undefined;
}

/** @param {string} url */
function open(url) {
  const events = new EventSource(url);
  events.addEventListener('state', event => report({ state: JSON.parse(event.data), outages, lost: false, signedOut: false }));
  events.addEventListener('picture', event => {
    /** @type {Picture} */
    const picture = JSON.parse(event.data);
    for (const { camera, onPicture } of subscribers) if (camera === picture.camera) onPicture(picture);
  });
  events.onerror = async () => {
    events.close();
    stream = undefined;
    outages++;
    // An EventSource does not say why it failed, so an ordinary request finds that out.
    try {
      await getState();
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) return report({ signedOut: true, lost: false });
      report({ lost: true });
    }
    connect(retryMilliseconds);
  };
  return events;
}

document.addEventListener('visibilitychange', () => connect());
