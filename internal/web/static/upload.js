// Uploading a video, and marking the ranges in it that become examples.
import { h } from './preact/preact.mjs';
import { useEffect, useRef, useState } from './preact/hooks.mjs';
import { deleteUpload, saveRanges, uploadVideo, urlOf } from './api.js';
import { Button, Checkbox, Field, LabelInput, NumberInput } from './controls.js';
import { Dialog, useDialog } from './dialog.js';
import { boxStyle, count, labelStyle } from './format.js';
import { useAction, useRecognizer, useUnmountSignal } from './hooks.js';
import { Chip, ErrorNotice } from './layout.js';
import { useToast } from './toast.js';
/** @import { DialogState } from './dialog.js' */
/** @import { LabelledRange, Upload } from './types.js' */

// A range lasts at least 1 second. The margin allows for rounding in the subtraction of tenths.
const shortestRangeSeconds = 0.95;

export function Uploader() {
  const { upload_megabytes: megabytes } = useRecognizer();
  const [uploading, setUploading] = useState(false);
  /** @type {DialogState<Upload & {name: string}>} */
  const { item: upload, open, close } = useDialog();
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const action = useAction();
  const unmounted = useUnmountSignal();

  const onChange = action.handle(async () => {
    const input = picker.current, video = input?.files?.[0];
    if (!video) return;
    setUploading(true);
    try {
      if (video.size > megabytes * 1e6) throw new Error(`the video is over the limit of ${megabytes} MB; trim it first`);
      open({ ...await uploadVideo(video, unmounted), name: video.name });
    } finally {
      setUploading(false);
      input.value = ''; // so that choosing the same file again counts as a change
    }
  });

  return h('div', { class: 'card stack' },
    h('h3', null, 'Or mark ranges in a video'),
    h('div', { class: 'row' },
      h(Button, { disabled: uploading, onClick: () => picker.current?.click() }, uploading ? 'Uploading and converting…' : 'Choose a video…'),
      h('input', { ref: picker, type: 'file', accept: 'video/*,.mkv,.avi', hidden: true, onChange })),
    h(ErrorNotice, { error: action.error }),
    h('p', { class: 'quiet' }, `Up to ${megabytes} MB. Only the first 10 minutes are used.`),
    upload && h(RangesDialog, { key: upload.id, upload, onClose: close }));
}

/** @param {{upload: Upload & {name: string}, onClose: () => void}} props */
function RangesDialog({ upload, onClose }) {
  const [ranges, setRanges] = useState(/** @type {LabelledRange[]} */ ([]));
  const [nothingMissed, setNothingMissed] = useState(false);
  const video = useRef(/** @type {HTMLVideoElement | null} */ (null));
  const action = useAction();
  const toast = useToast();
  // The upload is deleted with its dialog. If that request fails, later uploads or the recognizer's next start delete it.
  useEffect(() => () => void deleteUpload(upload.id).catch(() => {}), [upload.id]);

  /** @param {LabelledRange} range */
  const add = range => {
    if (range.end - range.start < shortestRangeSeconds) throw new Error('a range must last at least 1 second');
    if (ranges.some(other => other.start < range.end && range.start < other.end)) throw new Error('that range overlaps another');
    setRanges([...ranges, range].sort((a, b) => a.start - b.start));
  };
  /** @param {number} seconds */
  const seek = seconds => {
    if (video.current) video.current.currentTime = seconds;
  };
  const save = action.handle(async () => {
    const added = await saveRanges(upload.id, ranges, nothingMissed);
    toast(`Saved ${count(added.length, 'example')}.`);
    onClose();
  });

  const url = urlOf('uploads', upload.id);
  return h(Dialog, { title: upload.name, onClose },
    upload.cut && h('p', { class: 'notice' }, 'These are the first 10 minutes of a longer video.'),
    h('div', { class: 'stage' },
      h('div', { class: 'player' }, h('video', { ref: video, src: url + '/clip', poster: url + '/snapshot', controls: true, muted: true, playsInline: true }))),
    h(Track, { ranges, seconds: upload.seconds }),
    h(RangeForm, { seconds: upload.seconds, playhead: () => video.current?.currentTime ?? 0, action, onAdd: add }),
    h('ul', { class: 'items' }, ranges.map(range =>
      h(RangeRow, { key: range.start, range, onShow: () => seek(range.start), onRemove: () => setRanges(ranges.filter(other => other !== range)) }))),
    h(Checkbox, { name: 'nothing_missed', value: nothingMissed, onChange: setNothingMissed }, 'I marked every action. Learn the rest as background, which raises no event.'),
    h(ErrorNotice, { error: action.error }),
    h('div', { class: 'row' }, h(Button, { class: 'primary', onClick: save }, ranges.length ? 'Save ' + count(ranges.length, 'example') : 'Save')));
}

/** A bar that shows where the ranges lie in the video. @param {{ranges: LabelledRange[], seconds: number}} props */
const Track = ({ ranges, seconds }) =>
  h('div', { class: 'track' }, ranges.map(({ start, end, label }) =>
    h('span', { key: start, style: { ...boxStyle([start / seconds, 0, (end - start) / seconds, 1]), ...labelStyle(label) } })));

/** @param {{seconds: number, playhead: () => number, action: ReturnType<typeof useAction>, onAdd: (range: LabelledRange) => void}} props */
function RangeForm({ seconds, playhead, action, onAdd }) {
  const [start, setStart] = useState('');
  const [end, setEnd] = useState('');
  const [label, setLabel] = useState('');
  const onSubmit = action.handle(() => {
    onAdd({ start: Number(start), end: Number(end), label });
    setStart('');
    setEnd('');
  });
  const limits = { min: 0, max: Number(seconds.toFixed(1)), step: 0.1 };
  return h('form', { class: 'stack', onSubmit },
    h('div', { class: 'row bottom' },
      h(Field, { caption: 'From (s)' }, h(NumberInput, { name: 'start', ...limits, value: start, onChange: setStart })),
      h(Button, { onClick: () => setStart(playhead().toFixed(1)) }, 'Start here'),
      h(Field, { caption: 'To (s)' }, h(NumberInput, { name: 'end', ...limits, value: end, onChange: setEnd })),
      h(Button, { onClick: () => setEnd(playhead().toFixed(1)) }, 'End here')),
    h('div', { class: 'row bottom' },
      h(Field, { caption: 'Label' }, h(LabelInput, { value: label, onChange: setLabel })),
      h('button', null, 'Add the range')));
}

/** @param {{range: LabelledRange, onShow: () => void, onRemove: () => void}} props */
const RangeRow = ({ range, onShow, onRemove }) =>
  h('li', { class: 'row' },
    h(Chip, { label: range.label }),
    h('span', { class: 'quiet grow' }, `${range.start.toFixed(1)} s to ${range.end.toFixed(1)} s`),
    h(Button, { onClick: onShow }, 'Show'),
    h(Button, { onClick: onRemove }, 'Remove'));
