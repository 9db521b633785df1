// The result of a training: the new bundle's scores beside those of the bundle that was active then.
import { h } from './preact/preact.mjs';
import { urlOf } from './api.js';
import { count, sentence } from './format.js';
/** @import { ComponentChildren } from './preact/preact.mjs' */
/** @import { Bundles, Score, Scores, TrainedBundle } from './types.js' */

/** The children stand beside the Download button. @param {{bundle: TrainedBundle, bundles: Bundles, children?: ComponentChildren}} props */
export function Outcome({ bundle, bundles, children }) {
  const { all, unseen, current: previous } = bundle.comparison;
  const biased = all.examples > unseen.examples;
  const notes = [...(previous ? caveats(bundle, bundles) : []), ...(bundle.notes ?? []).map(sentence)];
  const url = urlOf('bundles', bundle.id);
  return h('div', { class: 'card stack outcome' },
    h('div', { class: 'row' },
      h('h3', { class: 'grow' }, 'Bundle ', h('code', null, bundle.id)), h('a', { class: 'button', href: url + '/file' }, 'Download'), children),
    biased && unseen.examples > 0 &&
      h(ScoreTable, { title: `On the ${count(unseen.examples, 'example')} that neither was trained on`, scores: unseen, previous }),
    previous && h(ScoreTable, { title: `On all ${all.examples} examples`, scores: all, previous, biased }),
    previous && h('p', { class: 'quiet' },
      'For this bundle’s score, each example is tested by a bundle trained without it. If all examples show one person and place, expect lower scores elsewhere.'),
    notes.length > 0 && h('ul', { class: 'notes' }, notes.map(note => h('li', null, note))),
    h('details', null,
      h('summary', null, 'The full report'),
      h('iframe', { title: 'Report on the held-out examples', loading: 'lazy', src: url + '/report' })));
}

/** Lists what the user should know before trusting the comparison or activating the bundle. @param {TrainedBundle} bundle @param {Bundles} bundles */
function caveats({ labels, comparison }, { active, base, base_built_in, base_labels, trained }) {
  const { all, unseen, current: previous, untaught } = comparison;
  const seen = all.examples - unseen.examples;
  const originKnown = trained.some(other => other.id === previous && other.comparison.current) || (previous === base && base_built_in);
  const activeLabels = trained.find(other => other.id === active)?.labels ?? base_labels;
  const dropped = activeLabels.filter(label => label !== 'background' && !labels.includes(label));
  return [
    seen > 0 && `The previous bundle was trained on ${seen} of the ${all.examples} examples, so its score on all of them is too high.`,
    seen > 0 && unseen.examples === 0 && 'There is no fair comparison until you add examples.',
    !originKnown && 'The previous bundle was trained elsewhere. If it was trained on these examples, its score is too high.',
    untaught?.length && `The previous bundle does not know ${untaught.join(', ')}, so it gets those examples wrong.`,
    dropped.length > 0 && `The new bundle knows only your examples. Once it is active, ${dropped.join(', ')} will no longer be recognised.`,
  ].filter(note => typeof note === 'string');
}

/** `biased` says that the previous bundle was trained on some of the examples. @param {{title: string, scores: Scores, previous: string, biased?: boolean}} props */
function ScoreTable({ title, scores, previous, biased }) {
  /** @param {string} name @param {(score: Score) => string | number} measure */
  const row = (name, measure) => h('tr', null, h('th', { scope: 'row' }, name), h('td', null, measure(scores.new)), h('td', null, measure(scores.current)));
  return h('table', null,
    h('thead', null, h('tr', null,
      h('th', null, title),
      h('th', null, 'This bundle'),
      h('th', null, 'Previous bundle', biased && ' (it was trained on some of these, so its score is too high)', h('code', null, previous)))),
    h('tbody', null,
      row('Right label', ({ correct }) => `${correct} of ${scores.examples}`),
      row('Events raised', ({ events }) => `${events.matched} of ${events.matched + events.missed}`),
      row('False events', ({ events }) => events.false)));
}
