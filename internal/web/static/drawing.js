// Draws zones and masks over a picture, and edits the corners of the selected one.
import { Fragment, h } from './preact/preact.mjs';
import { useLayoutEffect, useRef } from './preact/hooks.mjs';
import { Button } from './controls.js';
import { classes } from './format.js';
import { limits, nearestEdge, pointAt } from './shapes.js';
/** @import { Shape } from './shapes.js' */
/** @import { Point } from './types.js' */

/** @typedef {{id?: number, focusCorner?: number}} Selection A shape's id, and the corner that is to get the keyboard focus. */

/** @type {Record<string, Point | undefined>} */
const arrowKeys = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// How far an arrow key moves a corner, without and with Shift, in fractions of the picture.
const smallStep = 0.01, largeStep = 0.05;

/** @param {{shapes: Shape[], selection: Selection, onSelect: (selection: Selection) => void, onChange: (shape: Shape) => void}} props */
export function Drawing({ shapes, selection, onSelect, onChange }) {
  const handles = useRef(/** @type {HTMLElement | null} */ (null));
  const selected = shapes.find(shape => shape.id === selection.id) ?? shapes.at(0);
  const polygon = selected?.polygon ?? [];
  useLayoutEffect(() => handles.current?.querySelectorAll('button')[selection.focusCorner ?? -1]?.focus(), [selection]);

  /** @param {Point[]} corners @param {number} [focusCorner] */
  const reshape = (corners, focusCorner) => {
    if (!selected) return;
    onChange({ ...selected, polygon: corners });
    if (focusCorner !== undefined) onSelect({ id: selected.id, focusCorner });
  };
  /** @param {number} i @param {Point} corner */
  const insertAfter = (i, corner) => {
    if (polygon.length < limits.corners) reshape(polygon.toSpliced(i + 1, 0, corner), i + 1);
  };
  /** @param {MouseEvent} event */
  const pointOf = event => {
    const { left, top, width, height } = handles.current?.getBoundingClientRect() ?? new DOMRect();
    return pointAt((event.clientX - left) / width, (event.clientY - top) / height);
  };
  /** @param {KeyboardEvent} event @param {number} i */
  const onKey = (event, i) => {
    const [x, y] = polygon[i], [nextX, nextY] = polygon[(i + 1) % polygon.length];
    const direction = arrowKeys[event.key], step = event.shiftKey ? largeStep : smallStep;
    if (direction) reshape(polygon.with(i, pointAt(x + step * direction[0], y + step * direction[1])));
    else if (event.key === '+') insertAfter(i, pointAt((x + nextX) / 2, (y + nextY) / 2));
    else if ((event.key === 'Delete' || event.key === 'Backspace') && polygon.length > 3) reshape(polygon.toSpliced(i, 1), Math.max(0, i - 1));
    else return;
    event.preventDefault();
  };
  /** @param {MouseEvent} event */
  const onClick = event => insertAfter(nearestEdge(polygon, pointOf(event)), pointOf(event));

  return h(Fragment, null,
    h('svg', { viewBox: '0 0 1 1', preserveAspectRatio: 'none', onClick }, shapes.map(shape =>
      h('polygon', { key: shape.id, class: classes(shape.kind, shape === selected && 'selected'), points: shape.polygon.join(' ') }))),
    h('div', { ref: handles, class: 'handles' }, polygon.map(([x, y], i) => h(Button, {
      class: 'handle', 'aria-label': `Corner ${i + 1}`, style: { left: 100 * x + '%', top: 100 * y + '%' },
      onPointerDown: event => event.currentTarget.setPointerCapture(event.pointerId),
      onPointerMove: event => event.currentTarget.hasPointerCapture(event.pointerId) && reshape(polygon.with(i, pointOf(event))),
      onKeyDown: event => onKey(event, i),
    }))));
}
