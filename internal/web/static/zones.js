// The Zones view: drawing zones and masks on a camera's picture, and copying them as YAML.
import { h } from './preact/preact.mjs';
import { useLayoutEffect, useRef, useState } from './preact/hooks.mjs';
import { Button } from './controls.js';
import { Drawing } from './drawing.js';
import { useAction } from './hooks.js';
import { ErrorNotice, Heading } from './layout.js';
import { CameraField, Screen, useCameraChoice } from './screen.js';
import { findFault, limits, newShape, ofKind, shapesOf, toYAML } from './shapes.js';
import { useToast } from './toast.js';
/** @import { Selection } from './drawing.js' */
/** @import { Shape } from './shapes.js' */
/** @import { Camera } from './types.js' */

/** Each camera's shapes, by its name. They are kept here so that they survive a visit to another view. @type {Map<string, Shape[]>} */
const drafts = new Map();

/**
 * Keeps the shapes that are being drawn for a camera. At first they are those of its config.
 * @param {string} name @param {Camera} [camera]
 * @returns {[Shape[], (shapes: Shape[]) => void]}
 */
function useDraft(name, camera) {
  const shapes = drafts.get(name) ?? (camera ? shapesOf(camera) : []);
  drafts.set(name, shapes);
  const [, rerender] = useState(shapes);
  return [shapes, next => {
    drafts.set(name, next);
    rerender(next);
  }];
}

export function Zones() {
  const choice = useCameraChoice();
  const [shapes, setShapes] = useDraft(choice.name, choice.camera);
  const [selection, select] = useState(/** @type {Selection} */ ({}));
  const action = useAction(), { setError } = action;
  useLayoutEffect(() => setError(''), [shapes, selection, setError]);

  /** @param {Shape} changed */
  const change = changed => setShapes(shapes.map(shape => (shape.id === changed.id ? changed : shape)));
  /** @param {Shape['kind']} kind */
  const add = kind => {
    if (ofKind(shapes, kind).length >= limits[kind]) return setError(`a camera may have at most ${limits[kind]} ${kind}s`);
    const shape = newShape(kind, shapes);
    setShapes([...shapes, shape]);
    select({ id: shape.id, focusCorner: 0 });
  };
  /** @param {Shape} removed */
  const remove = removed => {
    const rest = shapes.filter(shape => shape !== removed);
    setShapes(rest);
    select({ id: rest.at(-1)?.id });
  };
  /** @param {string} name */
  const choose = name => {
    choice.choose(name);
    select({});
  };

  return h('div', { class: 'split' },
    h('section', { class: 'stack' },
      h(Heading, { title: 'Zones and masks' }),
      h('div', { class: 'camera' },
        h(Screen, { key: choice.name, name: choice.name, camera: choice.camera }, h(Drawing, { shapes, selection, onSelect: select, onChange: change }))),
      h('p', { class: 'quiet' }, 'Drag a corner, or click the picture to add one. With the keyboard, tab to a corner: the arrows move it, + adds one and Delete removes it.')),
    h('div', { class: 'card stack aside' },
      h(CameraField, { choice: { ...choice, choose } }),
      h('p', { class: 'quiet' }, 'Each zone is analysed separately. Motion outside all zones is ignored, and so is motion under a mask, such as a screen or a tree.'),
      h('div', { class: 'row' }, h(Button, { onClick: () => add('zone') }, 'Add a zone'), h(Button, { onClick: () => add('mask') }, 'Add a mask')),
      h('ul', { class: 'items' }, shapes.map(shape =>
        h(ShapeRow, { key: shape.id, shape, onChange: change, onEdit: () => select({ id: shape.id, focusCorner: 0 }), onRemove: () => remove(shape) }))),
      shapes.length > 0 && h(ConfigText, { shapes, action })));
}

/** @param {{shape: Shape, onChange: (shape: Shape) => void, onEdit: () => void, onRemove: () => void}} props */
const ShapeRow = ({ shape, onChange, onEdit, onRemove }) =>
  h('li', { class: 'row' },
    shape.kind === 'mask'
      ? h('span', { class: 'grow' }, 'Mask')
      : h('input', { class: 'grow', value: shape.name, maxLength: 50, 'aria-label': 'Name of the zone', onInput: event => onChange({ ...shape, name: event.currentTarget.value }) }),
    h(Button, { onClick: onEdit }, 'Edit'),
    h(Button, { onClick: onRemove }, 'Remove'));

/** The shapes as YAML, with a button that copies it. @param {{shapes: Shape[], action: ReturnType<typeof useAction>}} props */
function ConfigText({ shapes, action }) {
  const text = useRef(/** @type {HTMLElement | null} */ (null));
  const toast = useToast();
  const yaml = toYAML(shapes), fault = findFault(shapes);
  const copy = action.handle(async () => {
    if (text.current) getSelection()?.selectAllChildren(text.current);
    if (!navigator.clipboard) throw new Error('this browser allows copying only on HTTPS pages; the text is selected, so press Ctrl+C');
    await navigator.clipboard.writeText(yaml);
    toast('Copied. Paste it under the camera in the config.');
  });
  return h('div', { class: 'stack' },
    h('pre', { ref: text, tabIndex: 0 }, yaml),
    h(ErrorNotice, { error: action.error || fault }),
    h('div', { class: 'row' }, h(Button, { class: 'primary', disabled: Boolean(fault), onClick: copy }, 'Copy the YAML')),
    h('p', { class: 'quiet' }, 'Paste it under this camera in the config. The recognizer picks it up without a restart.'));
}
