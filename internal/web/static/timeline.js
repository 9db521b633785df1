// The list of events, and the dialog that plays and corrects one.
import { call, follow, onState } from './api.js';
import { button, chip, dialog, empty, field, fill, h, heading, labelInput, list, offer, percent, player, problem, toast, when } from './dom.js';
import { suggestLabels } from './gallery.js';

const pageLength = 50;

export function timeline(signal) {
  const onchange = () => refresh();
  const camera = h('select', { name: 'camera', 'aria-label': 'Camera', onchange });
  const label = h('select', { name: 'label', 'aria-label': 'Label', onchange });
  const rows = h('ol.events'), none = h('div'), failure = problem();
  const showRows = list(rows, JSON.stringify, row);
  let limit = pageLength;
  const more = button('Show older events', () => {
    limit += pageLength;
    refresh();
  });
  more.hidden = true;
  onState(signal, state => offer(camera, state.cameras.map(c => c.name), 'All cameras'));
  offer(label, [], 'All labels');
  const path = () => 'events?' + new URLSearchParams({ camera: camera.value, label: label.value, limit });
  const refresh = follow(signal, 'events_revision', path, ({ events, labels }) => {
    offer(label, labels, 'All labels');
    showRows(events);
    more.hidden = events.length < limit;
    fill(none, events.length === 0 && (camera.value || label.value
      ? empty('No event matches', 'Choose another camera or label.')
      : empty('No events yet', 'Do an action that the bundle knows in front of a camera, or ', h('a', { href: '#teach' }, 'teach it a new one'), '.')));
  }, failure);
  return h('section.stack.timeline', {}, heading('Events', camera, label), failure, rows, none, more);
}

const address = event => 'events/' + encodeURIComponent(event.id);
const where = event => h('bdi', {}, event.camera + (event.zone ? ' › ' + event.zone : ''));

function row(event) {
  return h('li', {}, h('button.event', { type: 'button', onclick: () => review(event), 'data-clip': event.clip ?? '' },
    event.clip && h('span.thumb', {}, event.clip === 'ready' && h('img', { src: `api/${address(event)}/snapshot`, alt: '', loading: 'lazy' })),
    h('span.what', {},
      h('span.row', {}, chip(event.label), event.corrected && ['→', chip(event.corrected)], !event.reason && h('span.state.online', {}, 'now')),
      h('span.quiet', {}, where(event), ` · ${event.seconds.toFixed(1)} s · ${percent(event.confidence)}`)),
    h('span.quiet', {}, when(event.since))));
}

const withoutClip = {
  pending: () => empty('The clip is not ready yet', 'It is saved soon after this event and those that overlap it end. Open the event again then.'),
  failed: () => empty('The clip could not be saved', 'The machine was overloaded, the disk was full, or the file was damaged. The recognizer’s log says which.'),
  off: () => empty('No clip was recorded', 'To play and correct events, set ', h('code', {}, 'record: true'), ' for this camera in the config, or run with ', h('code', {}, '--record'), '.'),
};

function review(event) {
  const facts = h('p.quiet', {}, where(event), ' · ', when(event.since), ` · ${event.seconds.toFixed(1)} s · ${percent(event.confidence)} confident · bundle ${event.bundle}`);
  if (event.clip !== 'ready') return dialog(chip(event.label), facts, withoutClip[event.clip ?? 'off']());
  const label = labelInput({ value: event.corrected ?? '' }), failure = problem();
  const correct = async truth => {
    const example = await call('POST', address(event) + '/correction', { label: truth });
    toast(`Saved as an example of “${example.label}”. Train to learn from it.`);
    opened.close();
  };
  call('GET', 'examples').then(({ examples }) => suggestLabels(examples), error => failure.show(error.message));
  const opened = dialog(chip(event.label), facts, player('api/' + address(event), event),
    h('form.row.bottom', { onsubmit: failure.during(() => correct(label.value)) },
      field('Wrong: this was…', label), h('button.primary', {}, 'Save as an example'),
      button('No action at all', failure.during(() => correct('background')))),
    failure);
}
