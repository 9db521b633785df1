// Uploading a video, and marking the ranges in it that are examples.
import { call, state } from './api.js';
import { button, check, chip, colour, count, dialog, field, fill, h, labelInput, place, problem, toast } from './dom.js';

export function uploader(signal) {
  const failure = problem(), file = h('input', { type: 'file', accept: 'video/*,.mkv,.avi', hidden: true });
  const choose = button('Choose a video…', () => file.click());
  file.onchange = failure.during(async () => {
    const [video] = file.files;
    if (!video) return;
    Object.assign(choose, { disabled: true, textContent: 'Uploading and converting…' });
    try {
      if (video.size > state.upload_megabytes * 1e6) throw new Error(`the video is over the limit of ${state.upload_megabytes} MB; trim it first`);
      mark(video.name, await call('POST', 'uploads', video, signal));
    } finally {
      Object.assign(choose, { disabled: false, textContent: 'Choose a video…' });
      file.value = '';
    }
  });
  return h('div.card.stack.upload', {}, h('h3', {}, 'Or mark ranges in a video'), h('div.row', {}, choose, file), failure,
    h('p.quiet', {}, `Up to ${state.upload_megabytes} MB. Its first 10 minutes are used.`));
}

function mark(name, upload) {
  const path = 'uploads/' + upload.id, failure = problem();
  const video = h('video', { src: `api/${path}/clip`, poster: `api/${path}/snapshot`, controls: true, muted: true, playsInline: true });
  const time = name => h('input', { name, type: 'number', min: 0, max: upload.seconds.toFixed(1), step: 0.1, required: true });
  const start = time('start'), end = time('end'), label = labelInput();
  const here = (text, input) => button(text, () => (input.value = video.currentTime.toFixed(1)));
  const track = h('div.track'), rows = h('ul.items'), nothingMissed = h('input', { name: 'nothing_missed' });
  let ranges = [];

  const show = () => {
    fill(track, ranges.map(r => colour(place(h('span'), [r.start / upload.seconds, 0, (r.end - r.start) / upload.seconds, 1]), r.label)));
    fill(rows, ranges.map(r => h('li.row', {}, chip(r.label), h('span.quiet.grow', {}, `${r.start.toFixed(1)} s to ${r.end.toFixed(1)} s`),
      button('Show', () => (video.currentTime = r.start)),
      button('Remove', () => {
        ranges = ranges.filter(other => other !== r);
        show();
      }))));
    save.textContent = ranges.length ? 'Save ' + count(ranges.length, 'example') : 'Save';
  };
  const onsubmit = failure.during(() => {
    const next = { start: start.valueAsNumber, end: end.valueAsNumber, label: label.value };
    if (next.end - next.start < 0.95) throw new Error('a range must last at least 1 second');
    if (ranges.some(r => r.start < next.end && next.start < r.end)) throw new Error('that range overlaps another');
    ranges = [...ranges, next].sort((a, b) => a.start - b.start);
    start.value = end.value = '';
    show();
  });
  const save = button('Save', failure.during(async () => {
    const added = await call('POST', path + '/examples', { ranges, nothing_missed: nothingMissed.checked });
    toast(`Saved ${count(added.length, 'example')}.`);
    opened.close();
  }), '.primary.save');

  const opened = dialog(name,
    upload.cut && h('p.notice', {}, 'The video is longer: this is its first 10 minutes.'),
    h('div.stage', {}, h('div.player', {}, video)), track,
    h('form.stack', { onsubmit },
      h('div.row.bottom', {}, field('From (s)', start), here('Start here', start), field('To (s)', end), here('End here', end)),
      h('div.row.bottom', {}, field('Label', label), h('button', {}, 'Add the range'))),
    rows, check('I marked every action. Learn the rest as background, which raises no event.', nothingMissed), failure, h('div.row', {}, save));
  // If this fails, later uploads or the next start remove it.
  opened.addEventListener('close', () => call('DELETE', path).catch(() => {}));
}
