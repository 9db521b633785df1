// Hooks that all views share: the recognizer's state, its lists, and requests that the user starts.
import { createContext } from './preact/preact.mjs';
import { useCallback, useContext, useEffect, useRef, useState } from './preact/hooks.mjs';
import { getExamples } from './api.js';
/** @import { Connection } from './live.js' */

export const ConnectionContext = createContext(/** @type {Connection} */ ({ outages: 0 }));

/** Returns the recognizer's latest state. The component renders again when it changes, up to five times a second. */
export function useRecognizer() {
  const { state } = useContext(ConnectionContext);
  if (!state) throw new Error('a view was rendered before the first state arrived');
  return state;
}

/** @param {unknown} error */
const messageOf = error => (error instanceof Error ? error.message : String(error));

/**
 * Fetches a list, and fetches it again when `load` or the revision changes, and after an outage.
 * One request runs at a time, and changes during it cause only one more. After an error, the last list stays.
 * @template List
 * @param {() => Promise<List>} load @param {number} revision
 */
export function useList(load, revision) {
  const { outages } = useContext(ConnectionContext);
  const [result, setResult] = useState(/** @type {{list?: List, error?: string}} */ ({}));
  const queue = useRef(Promise.resolve());
  useEffect(() => {
    let outdated = false;
    queue.current = queue.current.then(async () => {
      try {
        if (!outdated) setResult({ list: await load() });
      } catch (error) {
        setResult(({ list }) => ({ list, error: messageOf(error) }));
      }
    });
    return () => {
      outdated = true;
    };
  }, [load, revision, outages]);
  return result;
}

export const useExamples = () => useList(getExamples, useRecognizer().examples_revision);

/**
 * Runs a user's actions one at a time, and keeps the error of the last one.
 * `handle(work)` makes an event handler, which marks the pressed button as busy until the work ends.
 */
export function useAction() {
  const [error, setError] = useState('');
  const busy = useRef(false);
  /** @type {(work: () => unknown) => (event?: Event) => Promise<void>} */
  const handle = useCallback(work => async event => {
    event?.preventDefault();
    if (busy.current) return;
    const control = /** @type {Element | null | undefined} */ (event instanceof SubmitEvent ? event.submitter : event?.currentTarget);
    busy.current = true;
    control?.setAttribute('aria-busy', 'true');
    setError('');
    try {
      await work();
    } catch (error) {
      const cancelled = error instanceof DOMException && error.name === 'AbortError';
      if (!cancelled) setError(messageOf(error));
    }
    busy.current = false;
    control?.removeAttribute('aria-busy');
  }, []);
  return { handle, error, setError };
}

/** Returns a signal that cancels requests when the component is removed. */
export function useUnmountSignal() {
  const [controller] = useState(() => new AbortController());
  useEffect(() => () => controller.abort(), [controller]);
  return controller.signal;
}
