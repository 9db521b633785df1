// A camera's zones and masks as plain values: their geometry, their limits, and their YAML.
/** @import { Camera, Point } from './types.js' */

/** @typedef {{id: number, kind: 'zone' | 'mask', name: string, polygon: Point[]}} Shape A mask's name is not used. */

// The config's limits. The extent is a fraction of the picture's width or height.
export const limits = { zone: 16, mask: 32, corners: 64 };
const leastExtent = 0.02;

let lastID = 0;

/** Moves a point into the picture, and rounds it to thousandths. @param {number} x @param {number} y @returns {Point} */
export function pointAt(x, y) {
  /** @param {number} value */
  const fraction = value => Math.round(1000 * Math.min(1, Math.max(0, value))) / 1000;
  return [fraction(x), fraction(y)];
}

/** @param {Camera} camera @returns {Shape[]} */
export const shapesOf = ({ zones, masks }) => [
  ...zones.map(({ name, polygon }) => makeShape('zone', name, polygon)),
  ...masks.map(polygon => makeShape('mask', '', polygon)),
];

/** @type {(kind: Shape['kind'], name: string, polygon: Point[]) => Shape} */
const makeShape = (kind, name, polygon) => ({ id: ++lastID, kind, name, polygon });

/** @param {Shape[]} shapes @param {Shape['kind']} kind */
export const ofKind = (shapes, kind) => shapes.filter(shape => shape.kind === kind);

/** Makes a rectangle, offset from the last few so that it does not hide them. @param {Shape['kind']} kind @param {Shape[]} shapes */
export function newShape(kind, shapes) {
  const near = 0.15 + 0.08 * (shapes.length % 6), far = near + 0.35;
  return makeShape(kind, 'zone' + (ofKind(shapes, kind).length + 1), [pointAt(near, near), pointAt(far, near), pointAt(far, far), pointAt(near, far)]);
}

/** Returns the index of the corner after which inserting a point lengthens the outline least. @param {Point[]} polygon @param {Point} point */
export function nearestEdge(polygon, point) {
  /** @param {Point} a @param {Point} b */
  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const detours = polygon.map((a, i) => {
    const b = polygon[(i + 1) % polygon.length];
    return distance(a, point) + distance(point, b) - distance(a, b);
  });
  return detours.indexOf(Math.min(...detours));
}

/** Returns the first reason for which the config would refuse the shapes, if there is one. @param {Shape[]} shapes */
export function findFault(shapes) {
  /** @param {number[]} values */
  const extent = values => Math.max(...values) - Math.min(...values);
  for (const { kind, name, polygon } of shapes) {
    if (Math.min(extent(polygon.map(([x]) => x)), extent(polygon.map(([, y]) => y))) < leastExtent) return `a ${kind} is too thin; pull its corners apart`;
    if (kind === 'zone' && (!name || ofKind(shapes, kind).filter(zone => zone.name === name).length > 1)) return 'give each zone a different name';
  }
  return undefined;
}

/** Returns YAML that is indented like a camera's keys. Names are quoted as JSON, which is also valid YAML. @param {Shape[]} shapes */
export function toYAML(shapes) {
  /** @param {Shape} shape */
  const corners = shape => '[' + shape.polygon.map(corner => `[${corner.join(', ')}]`).join(', ') + ']';
  /** @param {string} key @param {string[]} lines */
  const section = (key, lines) => (lines.length ? [key + ':', ...lines] : []);
  return [
    ...section('zones', ofKind(shapes, 'zone').flatMap(zone => [`  - name: ${JSON.stringify(zone.name)}`, `    polygon: ${corners(zone)}`])),
    ...section('masks', ofKind(shapes, 'mask').map(mask => `  - ${corners(mask)}`)),
  ].map(line => '    ' + line + '\n').join('');
}
