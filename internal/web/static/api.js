// The requests of the JSON API, which docs/web.md describes. Each throws an error whose message can be shown to the user.
/** @import { EventList, Example, ExampleList, LabelledRange, RecordingRequest, State, Upload } from './types.js' */

/** An answer with a 4xx or 5xx status. */
export class Refusal extends Error {
  /** @param {number} status @param {string} [message] */
  constructor(status, message = `the recognizer answered ${status}`) {
    super(message);
    this.status = status;
  }
}

/**
 * @template Answer
 * @param {string} method @param {string} url @param {object} [body] @param {AbortSignal} [signal]
 * @returns {Promise<Answer>}
 */
async function call(method, url, body, signal) {
  const response = await fetch(url, { method, signal, body: body instanceof Blob ? body : JSON.stringify(body) }).catch(error => {
    throw signal?.aborted ? error : new Error('the recognizer does not answer; check that it is running');
  });
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Refusal(response.status, answer?.error);
  return answer;
}

/** @param {'events' | 'examples' | 'uploads' | 'bundles'} kind @param {string} id */
export const urlOf = (kind, id) => `api/${kind}/${encodeURIComponent(id)}`;

/** @type {(token: string) => Promise<void>} */
export const createSession = token => call('POST', 'api/session', { token });
/** @type {() => Promise<State>} */
export const getState = () => call('GET', 'api/state');

/** @type {(camera: string, label: string, limit: number) => Promise<EventList>} */
export const getEvents = (camera, label, limit) => call('GET', 'api/events?' + new URLSearchParams({ camera, label, limit: String(limit) }));
/** @type {(id: string, label: string) => Promise<Example>} */
export const correctEvent = (id, label) => call('POST', urlOf('events', id) + '/correction', { label });

/** @type {() => Promise<ExampleList>} */
export const getExamples = () => call('GET', 'api/examples');
/** @type {(request: RecordingRequest, signal: AbortSignal) => Promise<Example>} */
export const recordExample = (request, signal) => call('POST', 'api/examples', request, signal);
/** @type {(id: string, label: string) => Promise<void>} */
export const relabelExample = (id, label) => call('PATCH', urlOf('examples', id), { label });
/** @type {(id: string) => Promise<void>} */
export const deleteExample = id => call('DELETE', urlOf('examples', id));

/** @type {(video: Blob, signal: AbortSignal) => Promise<Upload>} */
export const uploadVideo = (video, signal) => call('POST', 'api/uploads', video, signal);
/** @type {(id: string, ranges: LabelledRange[], nothingMissed: boolean) => Promise<Example[]>} */
export const saveRanges = (id, ranges, nothingMissed) => call('POST', urlOf('uploads', id) + '/examples', { ranges, nothing_missed: nothingMissed });
/** @type {(id: string) => Promise<void>} */
export const deleteUpload = id => call('DELETE', urlOf('uploads', id));

/** @type {() => Promise<void>} */
export const startTraining = () => call('POST', 'api/training');
/** @type {() => Promise<void>} */
export const cancelTraining = () => call('DELETE', 'api/training');
/** @type {(id: string) => Promise<void>} */
export const activateBundle = id => call('POST', urlOf('bundles', id) + '/activate');
/** @type {() => Promise<void>} */
export const rollBack = () => call('POST', 'api/rollback');
