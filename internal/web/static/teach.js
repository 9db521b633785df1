// The Teach view: recording examples from a camera, beside the uploader and above the gallery.
import { h } from './preact/preact.mjs';
import { useEffect, useRef, useState } from './preact/hooks.mjs';
import { recordExample } from './api.js';
import { Button, Field, LabelInput, NumberInput } from './controls.js';
import { Gallery } from './gallery.js';
import { useAction, useUnmountSignal } from './hooks.js';
import { ErrorNotice, Heading } from './layout.js';
import { CameraField, Screen, useCameraChoice } from './screen.js';
import { useToast } from './toast.js';
import { Uploader } from './upload.js';
/** @import { CameraChoice } from './screen.js' */
/** @import { RecordingRequest } from './types.js' */

// The API's limit for the countdown and for the length.
const longestSeconds = 30;

export function Teach() {
  const choice = useCameraChoice();
  const [recording, setRecording] = useState(/** @type {{request: RecordingRequest, cancel: () => void} | undefined} */ (undefined));
  const preview = useRef(/** @type {HTMLElement | null} */ (null));
  const unmounted = useUnmountSignal();
  const toast = useToast();

  /** @param {RecordingRequest} request */
  const record = async request => {
    const controller = new AbortController();
    setRecording({ request, cancel: () => controller.abort() });
    preview.current?.scrollIntoView({ block: 'nearest' });
    try {
      const example = await recordExample(request, AbortSignal.any([unmounted, controller.signal]));
      toast(`Saved an example of “${example.label}”.`);
    } finally {
      setRecording(undefined);
    }
  };

  return h('div', { class: 'stack wide' },
    h('div', { class: 'split' },
      h('section', null,
        h(Heading, { title: 'Teach an action' }),
        h('div', { class: 'camera' },
          h('div', { ref: preview }, h(Screen, { key: choice.name, name: choice.name, camera: choice.camera })),
          h('div', { class: 'cue', role: 'status' }, recording && h(Cue, recording.request)))),
      h('div', { class: 'stack aside' }, h(RecordForm, { choice, onRecord: record, onCancel: recording?.cancel }), h(Uploader, null))),
    h(Gallery, null));
}

/** @param {{choice: CameraChoice, onRecord: (request: RecordingRequest) => Promise<void>, onCancel?: () => void}} props */
function RecordForm({ choice, onRecord, onCancel }) {
  const [label, setLabel] = useState('');
  const [countdown, setCountdown] = useState('3');
  const [seconds, setSeconds] = useState('3');
  const action = useAction();
  const onSubmit = action.handle(() => onRecord({ camera: choice.name, label, countdown: Number(countdown), seconds: Number(seconds) }));
  return h('form', { class: 'card stack', onSubmit },
    h('h3', null, 'Record from a camera'),
    h(CameraField, { choice }),
    h(Field, { caption: 'Label' }, h(LabelInput, { placeholder: 'such as waving', value: label, onChange: setLabel })),
    h('div', { class: 'row' },
      h(Field, { caption: 'Countdown (s)' }, h(NumberInput, { name: 'countdown', min: 0, max: longestSeconds, value: countdown, onChange: setCountdown })),
      h(Field, { caption: 'Length (s)' }, h(NumberInput, { name: 'seconds', min: 1, max: longestSeconds, value: seconds, onChange: setSeconds }))),
    h('div', { class: 'row' }, h('button', { class: 'primary' }, 'Record an example'), onCancel && h(Button, { onClick: onCancel }, 'Cancel')),
    h(ErrorNotice, { error: action.error }),
    h('p', { class: 'quiet' }, 'Keep doing the action until the recording ends, and vary your position and speed. Record motion that should raise no event under the label ',
      h('code', null, 'background'), '.'));
}

/** Shows the countdown and then the time left to record, counted from when it is first rendered. @param {RecordingRequest} props */
function Cue({ countdown, seconds }) {
  const [passed, setPassed] = useState(0);
  useEffect(() => {
    const began = performance.now();
    const timer = setInterval(() => setPassed((performance.now() - began) / 1000), 100);
    return () => clearInterval(timer);
  }, []);
  if (passed < countdown) return h('span', { class: 'count' }, Math.ceil(countdown - passed));
  if (passed < countdown + seconds) return h('span', { class: 'recording' }, `Recording · ${Math.ceil(countdown + seconds - passed)} s`);
  return h('span', { class: 'saving' }, 'Saving…');
}
