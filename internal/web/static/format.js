// Turns values into text and styles.
/** @import { Box } from './types.js' */

/** @param {number} share */
export const percent = share => Math.round(100 * share) + '%';

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;

/** Gives a message a capital letter and a full stop. @param {string} text */
export const sentence = text => text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith('.') ? '' : '.');

const timeOnly = new Intl.DateTimeFormat([], { timeStyle: 'medium' });
const dateAndTime = new Intl.DateTimeFormat([], { dateStyle: 'medium', timeStyle: 'short' });

/** Formats a time, with its date unless that is today. @param {Date} time */
export const shortTime = time => (time.toDateString() === new Date().toDateString() ? timeOnly : dateAndTime).format(time);

/** Joins the class names that apply. @param {(string | false)[]} names */
export const classes = (...names) => names.filter(Boolean).join(' ');

/** Returns the style that gives a label the same colour everywhere. The two reserved labels are grey. @param {string} label */
export function labelStyle(label) {
  let hash = 7;
  for (const character of label) hash = (hash * 31 + (character.codePointAt(0) ?? 0)) % 9973;
  return { '--hue': (hash * 151) % 360, '--saturation': label === 'unknown' || label === 'background' ? '0%' : undefined };
}

/** Returns the style that places an element on a box, which is given in fractions of its parent. @param {Box} box */
export const boxStyle = ([x, y, width, height]) => ({ left: 100 * x + '%', top: 100 * y + '%', width: 100 * width + '%', height: 100 * height + '%' });
