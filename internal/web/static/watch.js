// The Watch view: the grid of cameras, beside the list of events.
import { h } from './preact/preact.mjs';
import { useEffect, useState } from './preact/hooks.mjs';
import { Checkbox } from './controls.js';
import { sentence } from './format.js';
import { useRecognizer } from './hooks.js';
import { Empty, Heading } from './layout.js';
import { requestTrails } from './live.js';
import { Screen } from './screen.js';
import { Timeline } from './timeline.js';
/** @import { Camera } from './types.js' */

export const Watch = () => h('div', { class: 'split' }, h(Cameras, null), h(Timeline, null));

function Cameras() {
  const { cameras } = useRecognizer();
  const [trails, setTrails] = useState(false);
  useEffect(() => (trails ? requestTrails() : undefined), [trails]);
  const size = cameras.length > 9 ? 'many' : cameras.length > 4 ? 'some' : cameras.length > 1 ? 'few' : 'one';
  return h('section', null,
    h(Heading, { title: 'Cameras' }, h(Checkbox, { name: 'trails', value: trails, onChange: setTrails }, 'Trajectories')),
    h('div', { class: 'cameras', 'data-size': size }, cameras.map(camera => h(Tile, { key: camera.name, camera }))),
    cameras.length === 0 && h(Empty, { title: 'No camera is running here' },
      'Add one under ', h('code', null, 'cameras'), ' in the config. In a fleet, also run ', h('code', null, 'recognizer fleet apply'), '.'));
}

/** @param {{camera: Camera}} props */
function Tile({ camera }) {
  const { name, state, fps, lag, blind, detail, undelivered, record } = camera;
  const condition = state === 'online' && (blind || undelivered) ? 'faulty' : state;
  return h('figure', { class: 'camera' },
    h(Screen, { name, camera, showBoxes: true }),
    h('figcaption', null,
      h('strong', null, h('bdi', null, name)),
      h('span', { class: 'state ' + condition }, state + (blind ? ', but blind' : '')),
      record && h('span', { class: 'quiet' }, 'records'),
      h('span', { class: 'quiet last' }, state === 'online' && fps > 0 && `${fps.toFixed(0)} fps · lag ${Math.round(1000 * lag)} ms`),
      blind && h('span', { class: 'fault' }, sentence('Not analysed: ' + (detail || blind.replaceAll('_', ' ')))),
      undelivered && h('span', { class: 'fault' }, sentence('Its events are not delivered: ' + undelivered))));
}
