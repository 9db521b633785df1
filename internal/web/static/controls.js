// Buttons and form fields.
import { h } from './preact/preact.mjs';
import { useLayoutEffect } from './preact/hooks.mjs';
/** @import { ButtonHTMLAttributes, ComponentChildren } from './preact/preact.mjs' */
/** @import { Example } from './types.js' */

/**
 * The props of a control whose value its parent keeps.
 * @template Value
 * @typedef {{name?: string, value: Value, onChange: (value: Value) => void}} Controlled
 */

/** A button that does not submit its form. @param {ButtonHTMLAttributes<HTMLButtonElement>} props */
export const Button = props => h('button', { type: 'button', ...props });

/** A control with a caption above it. @param {{caption: string, children?: ComponentChildren}} props */
export const Field = ({ caption, children }) => h('label', { class: 'field' }, h('span', null, caption), children);

/** @param {Controlled<boolean> & {children?: ComponentChildren}} props */
export const Checkbox = ({ name, value, onChange, children }) =>
  h('label', { class: 'check' },
    h('input', { type: 'checkbox', name, checked: value, onChange: event => onChange(event.currentTarget.checked) }),
    h('span', null, children));

/** A required number. Its value is the text as typed. @param {Controlled<string> & {min: number, max: number, step?: number}} props */
export const NumberInput = ({ onChange, ...props }) =>
  h('input', { type: 'number', required: true, ...props, onInput: event => onChange(event.currentTarget.value) });

/** A required label. It suggests the labels of the view's LabelSuggestions. @param {Controlled<string> & {placeholder?: string}} props */
export const LabelInput = ({ onChange, ...props }) =>
  h('input', {
    name: 'label', required: true, list: 'labels', autocomplete: 'off', autocapitalize: 'off', maxLength: 100, ...props,
    onInput: event => onChange(event.currentTarget.value),
  });

/** @param {{examples?: Example[]}} props */
export function LabelSuggestions({ examples = [] }) {
  const labels = new Set([...examples.map(example => example.label), 'background']);
  return h('datalist', { id: 'labels' }, [...labels].map(label => h('option', { key: label }, label)));
}

/**
 * A drop-down list. `all` is the text of an extra first option, whose value is empty.
 * If the chosen option disappears, the first one is chosen.
 * @param {Controlled<string> & {options: string[], all?: string, 'aria-label'?: string}} props
 */
export function Select({ options, all, onChange, ...props }) {
  const values = all ? ['', ...options] : options;
  const valid = values.includes(props.value) ? props.value : values[0] ?? '';
  useLayoutEffect(() => {
    if (valid !== props.value) onChange(valid);
  }, [valid, props.value, onChange]);
  return h('select', { ...props, onChange: (/** @type {Event & {currentTarget: HTMLSelectElement}} */ event) => onChange(event.currentTarget.value) },
    values.map(value => h('option', { key: value, value }, value || all)));
}
