// A camera's live picture, with its boxes, labels, skeletons and trajectories.
import { h } from './preact/preact.mjs';
import { useEffect, useRef, useState } from './preact/hooks.mjs';
import { Field, Select } from './controls.js';
import { boxStyle, classes, labelStyle, percent, sentence } from './format.js';
import { useRecognizer } from './hooks.js';
import { subscribeToPictures } from './live.js';
/** @import { ComponentChildren } from './preact/preact.mjs' */
/** @import { Camera, Detection, Line, Picture } from './types.js' */

/**
 * Shows a camera's pictures. The children are laid over the picture. Give it the camera's name as its key.
 * @param {{name: string, camera?: Camera, showBoxes?: boolean, children?: ComponentChildren}} props
 */
export function Screen({ name, camera, showBoxes, children }) {
  const screen = useRef(/** @type {HTMLElement | null} */ (null));
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const [drawn, setDrawn] = useState(/** @type {{aspect: number, boxes: Detection[], bones?: Line[]} | undefined} */ (undefined));
  const online = camera?.state === 'online';

  useEffect(() => {
    const target = canvas.current;
    if (!screen.current || !target) return;
    let decoding = false;
    return subscribeWhileInView(screen.current, name, async picture => {
      if (decoding) return; // A slow browser skips pictures, and does not fall behind.
      decoding = true;
      try {
        await draw(target, picture);
        setDrawn({ aspect: target.width / target.height, boxes: picture.boxes, bones: picture.bones });
      } finally {
        decoding = false;
      }
    });
  }, [name]);
  // Boxes from before an outage must not come back after it.
  useEffect(() => setDrawn(last => last && { ...last, boxes: [], bones: undefined }), [online]);

  return h('div', { ref: screen, class: 'screen', style: { '--aspect': drawn?.aspect } },
    h('div', { class: 'picture' },
      h('canvas', { ref: canvas, role: 'img', 'aria-label': 'Live picture of ' + name, width: 16, height: 9 }),
      showBoxes && online && drawn?.bones && h(Skeletons, { bones: drawn.bones }),
      showBoxes && online && h('div', null, drawn?.boxes.map(detection => h(LabelledBox, detection))),
      children),
    !(online && drawn) && h(NoPicture, { camera }));
}

/** @typedef {{name: string, choose: (name: string) => void, camera?: Camera, names: string[]}} CameraChoice */

/** Keeps the choice of one camera. It starts with the first. @returns {CameraChoice} */
export function useCameraChoice() {
  const { cameras } = useRecognizer();
  const [name, choose] = useState(cameras[0]?.name ?? '');
  return { name, choose, camera: cameras.find(camera => camera.name === name), names: cameras.map(camera => camera.name) };
}

/** @param {{choice: CameraChoice}} props */
export const CameraField = ({ choice }) =>
  h(Field, { caption: 'Camera' }, h(Select, { name: 'camera', options: choice.names, value: choice.name, onChange: choice.choose }));

const noPictureTitles = {
  connecting: 'Connecting…',
  online: 'Waiting for a picture…',
  frozen: 'The picture is frozen',
  offline: 'The camera is offline',
  ended: 'The video has ended',
};

/** Covers the picture, and says why there is no live one. @param {{camera?: Camera}} props */
function NoPicture({ camera }) {
  const state = camera?.state ?? 'ended';
  return h('div', { class: 'no-picture' },
    h('strong', null, noPictureTitles[state]),
    camera?.detail && h('span', null, sentence(camera.detail)),
    (state === 'offline' || state === 'frozen') && h('span', null, 'Check its power, address and password. The recognizer keeps trying to reconnect.'));
}

/** A dark line under each light one keeps it visible on any ground. @param {{bones: Line[]}} props */
function Skeletons({ bones }) {
  const d = bones.map(([x0, y0, x1, y1]) => `M${x0} ${y0}L${x1} ${y1}`).join('');
  return h('svg', { class: 'skeletons', viewBox: '0 0 1000 1000', preserveAspectRatio: 'none', 'aria-hidden': true }, h('path', { d }), h('path', { d }));
}

/** Near the top or right edge, the label moves so that it stays inside the picture. @param {Detection} props */
function LabelledBox({ label, confidence, box }) {
  const [x, y] = box;
  return h('div', { class: classes('box', y < 0.1 && 'high', x > 0.7 && 'right'), style: { ...boxStyle(box), ...labelStyle(label) } },
    h('span', null, h('bdi', null, label), label !== 'unknown' && ' ' + percent(confidence)));
}

/**
 * Asks for a camera's pictures only while an element is in or near the window, until the returned function is called.
 * @param {Element} element @param {string} camera @param {(picture: Picture) => void} onPicture
 */
function subscribeWhileInView(element, camera, onPicture) {
  /** @type {(() => void) | undefined} */
  let unsubscribe;
  const observer = new IntersectionObserver(entries => {
    unsubscribe?.();
    unsubscribe = entries.at(-1)?.isIntersecting ? subscribeToPictures(camera, onPicture) : undefined;
  }, { rootMargin: '200px' });
  observer.observe(element);
  return () => {
    observer.disconnect();
    unsubscribe?.();
  };
}

/** @param {HTMLCanvasElement} canvas @param {Picture} picture */
async function draw(canvas, { jpeg, trails }) {
  const context = canvas.getContext('2d');
  if (!context) return;
  const text = atob(jpeg);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const image = await createImageBitmap(new Blob([bytes], { type: 'image/jpeg' }));
  // A small picture is enlarged first, so that the trajectories drawn on it stay thin.
  const scale = trails ? Math.max(1, Math.round(640 / image.width)) : 1;
  const width = (canvas.width = image.width * scale), height = (canvas.height = image.height * scale);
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
