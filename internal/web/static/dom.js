// Building blocks. Text only ever enters the page as text nodes.

/** Makes an element from "tag.class.class", properties and children. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes('-') || name === 'list' || name === 'role') element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, ...children);
}

/** Replaces an element's children, leaving out those that are not there. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter(child => child || child === 0));
  return element;
}

/**
 * Returns a function that shows a list in an element. It makes an item again only
 * if its version has changed, so the rest keep their focus and their pictures.
 */
export function list(element, version, make) {
  let made = new Map();
  return items => {
    const focused = element.contains(document.activeElement) && document.activeElement;
    const place = [...element.children].findIndex(child => child.contains(focused || null));
    made = new Map(items.map(item => [version(item), made.get(version(item)) ?? make(item)]));
    const wanted = new Set(made.values());
    for (const child of [...element.children]) if (!wanted.has(child)) child.remove();
    [...wanted].forEach((child, i) => element.children[i] === child || element.insertBefore(child, element.children[i] ?? null));
    if (focused && !focused.isConnected) element.children[place]?.querySelector('button')?.focus();
  };
}

export const field = (name, control) => h('label.field', {}, h('span', {}, name), control);
export const check = (name, input) => h('label.check', {}, Object.assign(input, { type: 'checkbox' }), h('span', {}, name));
export const button = (text, onclick, kind = '') => h('button' + kind, { type: 'button', onclick }, text);
export const empty = (title, ...advice) => h('div.empty', {}, h('strong', {}, title), h('p', {}, ...advice));
export const heading = (title, ...aside) => h('div.heading', {}, h('h2', {}, title), h('div.row', {}, ...aside));
export const labelInput = (properties = {}) =>
  h('input', { name: 'label', required: true, list: 'labels', autocomplete: 'off', autocapitalize: 'off', maxLength: 100, ...properties });

/** Sets a select's choices, and keeps the chosen one if it is among them. */
export function offer(select, values, all) {
  const wanted = all ? ['', ...values] : values;
  if (JSON.stringify(wanted) === JSON.stringify([...select.options].map(o => o.value))) return;
  const chosen = select.value;
  fill(select, wanted.map(value => new Option(value || all, value, false, value === chosen)));
}

/** Gives a label the same colour everywhere. */
export function colour(element, label) {
  let hash = 7;
  for (const c of label) hash = (hash * 31 + c.codePointAt(0)) % 9973;
  element.style.setProperty('--hue', (hash * 151) % 360);
  element.classList.toggle('reserved', label === 'unknown' || label === 'background');
  return element;
}

export const chip = label => colour(h('span.chip', {}, h('bdi', {}, label)), label);

/** Puts an element on a box that is given in fractions of its parent. */
export function place(element, [x, y, width, height]) {
  Object.assign(element.style, { left: 100 * x + '%', top: 100 * y + '%', width: 100 * width + '%', height: 100 * height + '%' });
  return element;
}

export const percent = share => Math.round(100 * share) + '%';
export const count = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;
export const sentence = text => text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith('.') ? '' : '.');

/** Writes a time, with its date unless that is today. */
export function when(text) {
  const time = new Date(text);
  const today = time.toDateString() === new Date().toDateString();
  return h('time', { dateTime: text }, time.toLocaleString([], today ? { timeStyle: 'medium' } : { dateStyle: 'medium', timeStyle: 'short' }));
}

let toastTimer;
/** Confirms something for a few seconds. */
export function toast(text) {
  const element = document.getElementById('toast');
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ''), 4000);
}

/** Makes a place for an error. Its `during` runs an action, one at a time, and shows why it failed. */
export function problem() {
  const element = h('p.notice.bad', { role: 'alert' });
  let busy = false;
  element.show = text => (element.textContent = text ? sentence(text) : '');
  element.during = action => async event => {
    event?.preventDefault();
    if (busy) return;
    const control = event?.submitter ?? event?.currentTarget;
    busy = true;
    control?.setAttribute('aria-busy', 'true');
    element.show('');
    try {
      await action();
    } catch (error) {
      if (error.name !== 'AbortError') element.show(error.message);
    }
    busy = false;
    control?.removeAttribute('aria-busy');
  };
  return element;
}

/** Opens a dialog, which goes away when it is closed. */
export function dialog(title, ...content) {
  const element = h('dialog', { 'aria-labelledby': 'dialog-title', onclose: () => element.remove() },
    h('div.heading', {}, h('h2', { id: 'dialog-title' }, title), button('Close', () => element.close())), ...content);
  document.body.append(element);
  element.showModal();
  return element;
}

/** Plays the clip of an event or an example, with its box. An event's clip may be only a part of its video. */
export function player(address, { box, label, clip_start: start = 0, clip_end: end = Infinity }) {
  const video = h('video', { src: `${address}/clip#t=${start}`, poster: address + '/snapshot', controls: true, autoplay: true, muted: true, loop: true, playsInline: true });
  video.ontimeupdate = () => {
    // A player's clock is not exact. A paused video may be moved anywhere.
    if (!video.paused && (video.currentTime < start - 0.1 || video.currentTime > end)) video.currentTime = start;
  };
  return h('div.stage', {}, h('div.player', {}, video, box && colour(place(h('div.box'), box), label)));
}
