// A camera's live picture, with its boxes, labels and trajectories.
import { live, onState, want } from './api.js';
import { colour, fill, h, offer, percent, place, sentence } from './dom.js';

const waiting = {
  connecting: 'Connecting…',
  online: 'Waiting for a picture…',
  frozen: 'The picture is frozen',
  offline: 'The camera is offline',
  ended: 'The video has ended',
};

/** Makes a screen. Its `picture` is the element that has the picture's own shape. */
export function screen(signal, name, boxes = true) {
  const canvas = h('canvas', { role: 'img', 'aria-label': 'Live picture of ' + name, width: 16, height: 9 });
  const overlay = h('div.overlay');
  const picture = h('div.picture', {}, canvas, overlay);
  const veil = h('div.veil');
  const element = Object.assign(h('div.screen', {}, picture, veil), { picture });
  let camera, drawn = false, decoding = false;

  const explain = () => {
    const state = camera?.state ?? 'ended';
    veil.hidden = state === 'online' && drawn;
    if (veil.hidden) return;
    const retrying = state === 'offline' || state === 'frozen';
    fill(overlay);
    fill(veil, h('strong', {}, waiting[state]), camera?.detail && h('span', {}, sentence(camera.detail)),
      retrying && h('span', {}, 'Check its power, address and password. It is tried again by itself.'));
  };
  onState(signal, state => {
    camera = state.cameras.find(c => c.name === name);
    explain();
  });

  live.addEventListener('picture', async ({ detail }) => {
    // A picture that comes while the last is being decoded is skipped.
    if (detail.camera !== name || decoding) return;
    decoding = true;
    try {
      await draw(canvas, detail);
      element.style.setProperty('--aspect', canvas.width / canvas.height);
      if (boxes) fill(overlay, detail.boxes.map(box));
      drawn = true;
      explain();
    } finally {
      decoding = false;
    }
  }, { signal });

  const observer = new IntersectionObserver(entries => want(element, name, entries.at(-1).isIntersecting), { rootMargin: '200px' });
  observer.observe(element);
  signal.addEventListener('abort', () => {
    observer.disconnect();
    want(element, name, false);
  });
  return element;
}

/** Makes a select of cameras, and calls `choose` with a name and a signal that ends with that choice. */
export function cameraPicker(signal, choose) {
  let chosen, choice;
  const update = () => {
    if (select.value === chosen) return;
    choice?.abort();
    choice = new AbortController();
    choose(chosen = select.value, AbortSignal.any([signal, choice.signal]));
  };
  const select = h('select', { name: 'camera', onchange: update });
  onState(signal, state => {
    offer(select, state.cameras.map(c => c.name));
    update();
  });
  return select;
}

function box({ label, confidence, box }) {
  const tag = h('span', {}, h('bdi', {}, label), label !== 'unknown' && ' ' + percent(confidence));
  const element = colour(place(h('div.box', {}, tag), box), label);
  element.classList.toggle('high', box[1] < 0.1);
  element.classList.toggle('right', box[0] > 0.7);
  return element;
}

async function draw(canvas, { jpeg, trails }) {
  const text = atob(jpeg);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const image = await createImageBitmap(new Blob([bytes], { type: 'image/jpeg' }));
  // A small picture is enlarged, so that trajectories are thin lines on it.
  const scale = trails ? Math.max(1, Math.round(640 / image.width)) : 1;
  const width = (canvas.width = image.width * scale), height = (canvas.height = image.height * scale);
  const context = canvas.getContext('2d');
  context.drawImage(image, 0, 0, width, height);
  image.close();
  const lines = new Path2D(), ends = new Path2D();
  for (const [x0, y0, x1, y1] of trails ?? []) {
    lines.moveTo(x0 * width / 1000, y0 * height / 1000);
    lines.lineTo(x1 * width / 1000, y1 * height / 1000);
    ends.rect(x1 * width / 1000 - 1.5, y1 * height / 1000 - 1.5, 3, 3);
  }
  Object.assign(context, { strokeStyle: '#4be3a5a0', fillStyle: '#4be3a5', lineWidth: 1.2 });
  context.stroke(lines);
  context.fill(ends);
}
