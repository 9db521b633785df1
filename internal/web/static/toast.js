// Short confirmations at the bottom of the page.
import { createContext, h } from './preact/preact.mjs';
import { useCallback, useContext, useRef, useState } from './preact/hooks.mjs';
/** @import { ComponentChildren } from './preact/preact.mjs' */

const shownMilliseconds = 4000;
const ToastContext = createContext(/** @type {(text: string) => void} */ (() => {}));

/** Returns a function that shows a confirmation for a few seconds. */
export const useToast = () => useContext(ToastContext);

/** @param {{children?: ComponentChildren}} props */
export function ToastProvider({ children }) {
  const [text, setText] = useState('');
  const timer = useRef(0);
  const toast = useCallback((/** @type {string} */ next) => {
    setText(next);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setText(''), shownMilliseconds);
  }, []);
  return h(ToastContext.Provider, { value: toast }, children, h('p', { id: 'toast', role: 'status' }, text || null));
}
