// Recording examples from a camera.
import { call } from './api.js';
import { button, field, fill, h, heading, labelInput, problem, toast } from './dom.js';
import { gallery } from './gallery.js';
import { cameraPicker, screen } from './screen.js';
import { uploader } from './upload.js';

const seconds = (name, value, min) => h('input', { name, value, min, max: 30, type: 'number', required: true });

export function teach(signal) {
  const view = h('div'), cue = h('div.cue', { role: 'status' }), failure = problem();
  const camera = cameraPicker(signal, (name, chosen) => fill(view, screen(chosen, name, false)));
  const label = labelInput({ placeholder: 'such as waving' });
  const countdown = seconds('countdown', 3, 0), length = seconds('seconds', 3, 1);
  let recording;
  const cancel = Object.assign(button('Cancel', () => recording.abort()), { hidden: true });

  const onsubmit = failure.during(async () => {
    const request = { camera: camera.value, label: label.value, countdown: countdown.valueAsNumber, seconds: length.valueAsNumber };
    const began = performance.now();
    const timer = setInterval(() => showCue(cue, request, (performance.now() - began) / 1000), 100);
    recording = new AbortController();
    cancel.hidden = false;
    view.scrollIntoView({ block: 'nearest' });
    try {
      const example = await call('POST', 'examples', request, AbortSignal.any([signal, recording.signal]));
      toast(`Saved an example of “${example.label}”.`);
    } finally {
      clearInterval(timer);
      cancel.hidden = true;
      fill(cue);
    }
  });

  return h('div.stack.wide', {},
    h('div.split', {},
      h('section', {}, heading('Teach an action'), h('div.camera', {}, view, cue)),
      h('div.stack.aside', {},
        h('form.card.stack.record', { onsubmit },
          h('h3', {}, 'Record from a camera'),
          field('Camera', camera), field('Label', label),
          h('div.row', {}, field('Countdown (s)', countdown), field('Length (s)', length)),
          h('div.row', {}, h('button.primary', {}, 'Record an example'), cancel), failure,
          h('p.quiet', {}, 'Keep doing the action until the recording ends, and vary your place and pace. Record motion that must raise no event as ', h('code', {}, 'background'), '.')),
        uploader(signal))),
    gallery(signal));
}

function showCue(cue, { countdown, seconds }, passed) {
  const [phase, text] = passed < countdown ? ['count', String(Math.ceil(countdown - passed))]
    : passed < countdown + seconds ? ['recording', `Recording · ${Math.ceil(countdown + seconds - passed)} s`] : ['saving', 'Saving…'];
  if (cue.textContent !== text) fill(cue, h('span.' + phase, {}, text));
}
