// Small components that lay out and show text.
import { h } from './preact/preact.mjs';
import { useLayoutEffect, useRef } from './preact/hooks.mjs';
import { labelStyle, sentence, shortTime } from './format.js';
/** @import { ComponentChildren } from './preact/preact.mjs' */

/** A section's title, with controls beside it. @param {{title: string, children?: ComponentChildren}} props */
export const Heading = ({ title, children }) => h('div', { class: 'heading' }, h('h2', null, title), h('div', { class: 'row' }, children));

/** Stands in for something that is not there, and says what to do. @param {{title: string, children?: ComponentChildren}} props */
export const Empty = ({ title, children }) => h('div', { class: 'empty' }, h('strong', null, title), h('p', null, children));

/** The element exists even without an error, so that a screen reader announces one. @param {{error?: string}} props */
export const ErrorNotice = ({ error }) => h('p', { class: 'notice bad', role: 'alert' }, error ? sentence(error) : null);

/** A label in its colour. @param {{label: string}} props */
export const Chip = ({ label }) => h('span', { class: 'chip', style: labelStyle(label) }, h('bdi', null, label));

/** @param {{time: string}} props */
export const Time = ({ time }) => h('time', { dateTime: time }, shortTime(new Date(time)));

/**
 * A list that keeps the keyboard focus: if the focused element is removed,
 * the first button of the item that is then at its position gets the focus.
 * @param {{tag: 'div' | 'ol' | 'ul', class: string, children?: ComponentChildren}} props
 */
export function FocusList({ tag, ...props }) {
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  // This runs before Preact updates the items, and the effect runs after it.
  const focused = document.activeElement;
  const position = list.current?.contains(focused) ? [...list.current.children].findIndex(item => item.contains(focused)) : -1;
  useLayoutEffect(() => {
    if (!focused?.isConnected) list.current?.children[position]?.querySelector('button')?.focus();
  });
  return h(tag, { ref: list, ...props });
}
