// The list of events, and the dialog that plays and corrects one.
import { Fragment, h } from './preact/preact.mjs';
import { useCallback, useMemo, useState } from './preact/hooks.mjs';
import { correctEvent, getEvents, urlOf } from './api.js';
import { Button, Field, LabelInput, LabelSuggestions, Select } from './controls.js';
import { Dialog, useDialog } from './dialog.js';
import { percent } from './format.js';
import { useAction, useExamples, useList, useRecognizer } from './hooks.js';
import { Chip, Empty, ErrorNotice, FocusList, Heading, Time } from './layout.js';
import { Player } from './player.js';
import { useToast } from './toast.js';
/** @import { DialogState } from './dialog.js' */
/** @import { ActionEvent } from './types.js' */

const pageLength = 50;

export function Timeline() {
  const { cameras, events_revision } = useRecognizer();
  const [camera, setCamera] = useState('');
  const [label, setLabel] = useState('');
  const [limit, setLimit] = useState(pageLength);
  // The list keeps the filter that it was fetched with, since the controls change before the answer arrives.
  const load = useCallback(async () => ({ ...await getEvents(camera, label, limit), limit, filtered: Boolean(camera || label) }), [camera, label, limit]);
  const { list, error } = useList(load, events_revision);
  /** @type {DialogState<ActionEvent>} */
  const { item: opened, open, close } = useDialog();
  // The state changes far more often than the list, which may be long.
  const rows = useMemo(() => list?.events.map(event => h(EventRow, { key: event.id, event, onOpen: open })), [list, open]);

  return h('section', { class: 'stack timeline' },
    h(Heading, { title: 'Events' },
      h(Select, { name: 'camera', 'aria-label': 'Camera', all: 'All cameras', options: cameras.map(c => c.name), value: camera, onChange: setCamera }),
      h(Select, { name: 'label', 'aria-label': 'Label', all: 'All labels', options: list?.labels ?? [], value: label, onChange: setLabel })),
    h(ErrorNotice, { error }),
    h(FocusList, { tag: 'ol', class: 'events' }, rows),
    list?.events.length === 0 && h(NoEvents, { filtered: list.filtered }),
    list && list.events.length >= list.limit && h(Button, { onClick: () => setLimit(limit + pageLength) }, 'Show older events'),
    opened && h(EventDialog, { key: opened.id, event: opened, onClose: close }));
}

/** @param {{filtered: boolean}} props */
const NoEvents = ({ filtered }) => filtered
  ? h(Empty, { title: 'No event matches' }, 'Choose another camera or label.')
  : h(Empty, { title: 'No events yet' }, 'Do an action that the bundle knows in front of a camera, or ', h('a', { href: '#teach' }, 'teach it a new one'), '.');

/** @param {{event: ActionEvent}} props */
const Place = ({ event }) => h('bdi', null, event.camera + (event.zone ? ' › ' + event.zone : ''));

/** @param {{event: ActionEvent, onOpen: (event: ActionEvent) => void}} props */
function EventRow({ event, onOpen }) {
  return h('li', null,
    h('button', { type: 'button', class: 'event', 'data-clip': event.clip ?? '', onClick: () => onOpen(event) },
      event.clip && h('span', { class: 'thumb' },
        event.clip === 'ready' && h('img', { loading: 'lazy', src: urlOf('events', event.id) + '/snapshot', alt: '' })),
      h('span', { class: 'what' },
        h('span', { class: 'row' },
          h(Chip, { label: event.label }),
          event.corrected && h(Fragment, null, '→', h(Chip, { label: event.corrected })),
          !event.reason && h('span', { class: 'state online' }, 'now')),
        h('span', { class: 'quiet' }, h(Place, { event }), ` · ${event.seconds.toFixed(1)} s · ${percent(event.confidence)}`)),
      h('span', { class: 'quiet' }, h(Time, { time: event.since }))));
}

/** @param {{event: ActionEvent, onClose: () => void}} props */
function EventDialog({ event, onClose }) {
  return h(Dialog, { title: h(Chip, { label: event.label }), onClose },
    h('p', { class: 'quiet' }, h(Place, { event }), ' · ', h(Time, { time: event.since }),
      ` · ${event.seconds.toFixed(1)} s · ${percent(event.confidence)} confident · bundle ${event.bundle}`),
    event.clip === 'ready' ? h(Correction, { event, onDone: onClose }) : h(NoClip, { clip: event.clip }));
}

/** @param {{clip?: 'pending' | 'failed'}} props */
function NoClip({ clip }) {
  switch (clip) {
    case 'pending':
      return h(Empty, { title: 'The clip is not ready yet' }, 'It is saved soon after this event and all that overlap it have ended. Then open the event again.');
    case 'failed':
      return h(Empty, { title: 'The clip could not be saved' }, 'The machine was overloaded, the disk was full, or the file was damaged. The recognizer’s log says which.');
    default:
      return h(Empty, { title: 'No clip was recorded' },
        'To play and correct events, set ', h('code', null, 'record: true'), ' for this camera in the config, or run with ', h('code', null, '--record'), '.');
  }
}

/** Plays an event's clip, and saves it as an example of another label. @param {{event: ActionEvent, onDone: () => void}} props */
function Correction({ event, onDone }) {
  const [label, setLabel] = useState(event.corrected ?? '');
  const examples = useExamples();
  const action = useAction();
  const toast = useToast();
  /** @param {string} rightLabel */
  const saveAs = rightLabel => action.handle(async () => {
    const example = await correctEvent(event.id, rightLabel);
    toast(`Saved as an example of “${example.label}”. Train to learn from it.`);
    onDone();
  });
  return h(Fragment, null,
    h(Player, { url: urlOf('events', event.id), label: event.label, box: event.box, start: event.clip_start, end: event.clip_end }),
    h('form', { class: 'row bottom', onSubmit: saveAs(label) },
      h(Field, { caption: 'Wrong label? This was…' }, h(LabelInput, { value: label, onChange: setLabel })),
      h('button', { class: 'primary' }, 'Save as an example'),
      h(Button, { onClick: saveAs('background') }, 'No action at all')),
    h(ErrorNotice, { error: action.error || examples.error }),
    h(LabelSuggestions, { examples: examples.list?.examples }));
}
