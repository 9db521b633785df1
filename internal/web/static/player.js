// Plays the clip of an event or an example.
import { h } from './preact/preact.mjs';
import { boxStyle, labelStyle } from './format.js';
/** @import { Box } from './types.js' */

// A browser may report a time this much earlier than the one that it was told to seek to.
const seekErrorSeconds = 0.1;

/**
 * Plays a clip in a loop, with its box. Events may share a video, so a clip may be only the part from `start` to `end`.
 * @param {{url: string, label: string, box?: Box, start?: number, end?: number}} props
 */
export function Player({ url, label, box, start = 0, end = Infinity }) {
  /** While the video is paused, the user may seek anywhere. @param {{currentTarget: HTMLVideoElement}} event */
  const onTimeUpdate = ({ currentTarget: video }) => {
    if (!video.paused && (video.currentTime < start - seekErrorSeconds || video.currentTime > end)) video.currentTime = start;
  };
  return h('div', { class: 'stage' },
    h('div', { class: 'player' },
      h('video', { src: `${url}/clip#t=${start}`, poster: url + '/snapshot', controls: true, autoplay: true, muted: true, loop: true, playsInline: true, onTimeUpdate }),
      box && h('div', { class: 'box', style: { ...boxStyle(box), ...labelStyle(label) } })));
}
