// The grid of cameras, beside the timeline.
import { onState, wantTrails } from './api.js';
import { check, empty, fill, h, heading, list, sentence } from './dom.js';
import { screen } from './screen.js';
import { timeline } from './timeline.js';

export function watch(signal) {
  const trails = h('input', { name: 'trails', onchange: () => wantTrails(trails.checked) });
  signal.addEventListener('abort', () => wantTrails(false));
  const grid = h('div.cameras');
  const none = empty('No camera is running here', 'Add one under ', h('code', {}, 'cameras'), ' in the config. In a fleet, then run ', h('code', {}, 'recognizer fleet apply'), '.');
  const tiles = new Map(); // from a name to what ends its tile
  const show = list(grid, name => name, name => {
    tiles.set(name, new AbortController());
    return tile(AbortSignal.any([signal, tiles.get(name).signal]), name);
  });
  onState(signal, state => {
    const names = state.cameras.map(c => c.name);
    for (const [name, end] of tiles) if (!names.includes(name)) end.abort();
    show(names);
    grid.dataset.size = names.length > 9 ? 'many' : names.length > 4 ? 'some' : names.length > 1 ? 'few' : 'one';
    none.hidden = names.length > 0;
  });
  return h('div.split', {}, h('section', {}, heading('Cameras', check('Trajectories', trails)), grid, none), timeline(signal));
}

function tile(signal, name) {
  const caption = h('figcaption');
  onState(signal, state => {
    const c = state.cameras.find(camera => camera.name === name);
    if (!c) return;
    const figures = c.state === 'online' && c.fps > 0 && `${c.fps.toFixed(0)} fps · lag ${Math.round(1000 * c.lag)} ms`;
    const faults = [
      c.blind && 'Not analysed: ' + (c.detail || c.blind.replaceAll('_', ' ')),
      c.undelivered && 'Its events are not delivered: ' + c.undelivered,
    ].filter(Boolean);
    const look = c.state === 'online' && faults.length > 0 ? 'faulty' : c.state;
    fill(caption, h('strong', {}, h('bdi', {}, name)), h('span.state.' + look, {}, c.state + (c.blind ? ', but blind' : '')),
      c.record && h('span.quiet', {}, 'records'), h('span.quiet.last', {}, figures), faults.map(text => h('span.fault', {}, sentence(text))));
  });
  return h('figure.camera', {}, screen(signal, name), caption);
}
