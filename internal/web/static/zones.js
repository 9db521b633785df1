// Drawing zones and masks on a camera's picture, and their YAML.
import { state } from './api.js';
import { button, field, fill, h, heading, problem, toast } from './dom.js';
import { cameraPicker, screen } from './screen.js';

// What the config takes.
const most = { zone: 16, mask: 32, corners: 64 }, leastExtent = 0.02;
const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const fraction = value => Math.round(1000 * Math.min(1, Math.max(0, value))) / 1000;
const drafts = new Map(); // from a camera to its shapes, which outlast the view

export function zones(signal) {
  const view = h('div.camera'), panel = h('div.stack');
  const camera = cameraPicker(signal, (name, chosen) => {
    const c = state.cameras.find(other => other.name === name) ?? { zones: [], masks: [] };
    if (!drafts.has(name)) drafts.set(name, structuredClone([...c.zones.map(z => ({ kind: 'zone', ...z })), ...c.masks.map(polygon => ({ kind: 'mask', polygon }))]));
    const picture = screen(chosen, name, false);
    fill(view, picture);
    edit(drafts.get(name), picture.picture, panel);
  });
  return h('div.split', {},
    h('section.stack', {}, heading('Zones and masks'), view,
      h('p.quiet', {}, 'Drag a corner, or click the picture to add one. With the keyboard, tab to a corner: the arrows move it, + adds one and Delete removes it.')),
    h('div.card.stack.aside', {}, field('Camera', camera), panel));
}

function edit(shapes, picture, panel) {
  const drawing = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
  drawing.setAttribute('viewBox', '0 0 1 1');
  drawing.setAttribute('preserveAspectRatio', 'none');
  const handles = h('div.handles'), rows = h('ul.items'), text = h('pre', { tabIndex: 0 }), failure = problem();
  const copy = button('Copy the YAML', failure.during(async () => {
    getSelection().selectAllChildren(text);
    if (!navigator.clipboard) throw new Error('this browser lets only HTTPS pages copy; the text is selected, so press Ctrl+C');
    await navigator.clipboard.writeText(text.textContent);
    toast('Copied. Paste it under the camera in the config.');
  }), '.primary');
  const output = h('div.stack', {}, text, failure, h('div.row', {}, copy),
    h('p.quiet', {}, 'Paste it under this camera in the config. The recognizer picks it up without a restart.'));
  let selected = shapes[0];
  const pointed = event => {
    const { left, top, width, height } = picture.getBoundingClientRect();
    return [fraction((event.clientX - left) / width), fraction((event.clientY - top) / height)];
  };

  // paint follows a moving corner, and rebuild any other change.
  const paint = () => {
    fill(drawing, shapes.map(shape => {
      const polygon = document.createElementNS(drawing.namespaceURI, 'polygon');
      polygon.setAttribute('points', shape.polygon.join(' '));
      polygon.setAttribute('class', shape.kind + (shape === selected ? ' selected' : ''));
      return polygon;
    }));
    selected?.polygon.forEach(([x, y], i) => Object.assign(handles.children[i].style, { left: 100 * x + '%', top: 100 * y + '%' }));
    const fault = shapes.map(shape => faultOf(shape, shapes)).find(Boolean);
    text.textContent = yaml(shapes);
    failure.show(fault);
    copy.disabled = Boolean(fault);
    output.hidden = shapes.length === 0;
  };
  const select = (shape, focus) => {
    selected = shape;
    fill(handles, shape?.polygon.map(handle));
    handles.children[focus]?.focus();
    paint();
  };
  const rebuild = (shape, focus) => {
    fill(rows, shapes.map(row));
    select(shape, focus);
  };
  const insert = (after, corner) => {
    if (selected.polygon.length >= most.corners) return;
    selected.polygon.splice(after + 1, 0, corner);
    select(selected, after + 1);
  };

  const handle = (corner, i, polygon) => h('button.handle', {
    type: 'button', 'aria-label': `Corner ${i + 1}`,
    onpointerdown: event => event.target.setPointerCapture(event.pointerId),
    onpointermove: event => event.target.hasPointerCapture(event.pointerId) && paint(Object.assign(corner, pointed(event))),
    onkeydown: event => {
      const next = polygon[(i + 1) % polygon.length];
      if (arrows[event.key]) paint(arrows[event.key].forEach((step, k) => (corner[k] = fraction(corner[k] + step * (event.shiftKey ? 0.05 : 0.01)))));
      else if (event.key === '+') insert(i, corner.map((value, k) => fraction((value + next[k]) / 2)));
      else if ((event.key === 'Delete' || event.key === 'Backspace') && polygon.length > 3) select(selected, Math.max(0, i - polygon.splice(i, 1).length));
      else return;
      event.preventDefault();
    },
  });
  const row = shape => h('li.row', {},
    shape.kind === 'mask' ? h('span.grow', {}, 'Mask')
      : h('input.grow', { value: shape.name, maxLength: 50, 'aria-label': 'Name of the zone', oninput: event => paint(shape.name = event.target.value) }),
    button('Edit', () => select(shape, 0)),
    button('Remove', () => {
      shapes.splice(shapes.indexOf(shape), 1);
      rebuild(shapes.at(-1));
    }));
  const add = kind => button('Add a ' + kind, () => {
    const alike = shapes.filter(shape => shape.kind === kind).length, at = 0.15 + 0.08 * (shapes.length % 6);
    if (alike >= most[kind]) return failure.show(`a camera may have at most ${most[kind]} ${kind}s`);
    shapes.push({ kind, name: 'zone' + (alike + 1), polygon: [[0, 0], [1, 0], [1, 1], [0, 1]].map(corner => corner.map(side => fraction(at + 0.35 * side))) });
    rebuild(shapes.at(-1), 0);
  }, '.add-' + kind);

  drawing.onclick = event => selected && insert(nearestEdge(selected.polygon, pointed(event)), pointed(event));
  picture.append(drawing, handles);
  fill(panel, h('p.quiet', {}, 'Each zone is recognised apart, and what lies outside all zones is ignored. So is motion under a mask, such as a screen or a tree.'),
    h('div.row', {}, add('zone'), add('mask')), rows, output);
  rebuild(selected);
}

/** Returns the index of the corner after which a new one lengthens the outline least. */
function nearestEdge(polygon, point) {
  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const detours = polygon.map((a, i) => {
    const b = polygon[(i + 1) % polygon.length];
    return distance(a, point) + distance(point, b) - distance(a, b);
  });
  return detours.indexOf(Math.min(...detours));
}

function faultOf({ kind, name, polygon }, shapes) {
  const extent = k => Math.max(...polygon.map(c => c[k])) - Math.min(...polygon.map(c => c[k]));
  if (Math.min(extent(0), extent(1)) < leastExtent) return `a ${kind} is too thin; pull its corners apart`;
  if (kind === 'zone' && (!name || shapes.filter(s => s.kind === 'zone' && s.name === name).length > 1)) return 'give each zone a name of its own';
}

/** A JSON string is a YAML string too, whatever is in it. The indent is that of a camera's keys. */
function yaml(shapes) {
  const corners = shape => '[' + shape.polygon.map(corner => `[${corner.join(', ')}]`).join(', ') + ']';
  const section = (kind, lines) => {
    const alike = shapes.filter(shape => shape.kind === kind);
    return alike.length ? [kind + 's:', ...alike.flatMap(lines)] : [];
  };
  return [
    ...section('zone', zone => [`  - name: ${JSON.stringify(zone.name)}`, `    polygon: ${corners(zone)}`]),
    ...section('mask', mask => [`  - ${corners(mask)}`]),
  ].map(line => '    ' + line + '\n').join('');
}
