// Modal dialogs.
import { h } from './preact/preact.mjs';
import { useLayoutEffect, useRef, useState } from './preact/hooks.mjs';
import { Button } from './controls.js';
/** @import { ComponentChildren } from './preact/preact.mjs' */

/**
 * A dialog that is open for as long as it is rendered.
 * @param {{title: ComponentChildren, onClose: () => void, children?: ComponentChildren}} props
 */
export function Dialog({ title, onClose, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it before it is removed returns the focus to the button that opened it.
    return () => element?.close();
  }, []);
  return h('dialog', { ref: dialog, 'aria-labelledby': 'dialog-title', onClose },
    h('div', { class: 'heading' }, h('h2', { id: 'dialog-title' }, title), h(Button, { onClick: onClose }, 'Close')),
    children);
}

/**
 * @template Item
 * @typedef {{item?: Item, open: (item: Item) => void, close: () => void}} DialogState
 */

/**
 * Keeps the item that a dialog shows. `close` closes only that item's dialog,
 * so a slow request cannot close one that the user opened in the meantime.
 * @template Item
 * @returns {DialogState<Item>}
 */
export function useDialog() {
  const [item, open] = useState(/** @type {Item | undefined} */ (undefined));
  return { item, open, close: () => open(current => (current === item ? undefined : current)) };
}
