// The examples by label, and the dialog that plays, relabels and deletes one.
import { call, follow, state } from './api.js';
import { button, chip, count, dialog, empty, field, fill, h, heading, labelInput, list, player, problem, toast, when } from './dom.js';

/** Groups examples by label, in alphabetical order. */
export function byLabel(examples) {
  const labels = [...new Set(examples.map(e => e.label))].sort((a, b) => a.localeCompare(b));
  return labels.map(label => [label, examples.filter(e => e.label === label)]);
}

/** Has every label's input suggest the labels that are in use. */
export function suggestLabels(examples) {
  const labels = new Set([...examples.map(e => e.label), 'background']);
  fill(document.getElementById('labels'), [...labels].map(label => new Option(label)));
}

export function gallery(signal) {
  const groups = h('div.stack'), foot = h('div'), failure = problem();
  const next = h('a.button.primary', { href: '#train', hidden: true }, 'Go on to train');
  const showGroups = list(groups, JSON.stringify, group);
  follow(signal, 'examples_revision', () => 'examples', ({ examples, folder, lacking }) => {
    suggestLabels(examples);
    showGroups(byLabel(examples));
    next.hidden = Boolean(lacking);
    fill(foot, examples.length === 0
      ? empty('No examples yet', `Type a label and record it ${state.least_examples} times or more. Then do the same for each other action.`)
      : h('p.quiet', {}, 'They are ordinary files in ', h('code', {}, folder), ', which ', h('code', {}, 'trainer train'), ' reads as it is.'));
  }, failure);
  return h('section.stack', {}, heading('Examples', next), failure, groups, foot);
}

function group([label, examples]) {
  const missing = label === 'background' ? 0 : state.least_examples - examples.length;
  return h('div.card.stack.group', {},
    h('div.row', {}, chip(label), h('span.quiet', {}, count(examples.length, 'example')), missing > 0 && h('span.state.connecting', {}, `needs ${missing} more`)),
    h('div.examples', {}, examples.map((example, i) =>
      h('button.thumb', { type: 'button', 'aria-label': `Example ${i + 1} of ${label}`, onclick: () => review(example) },
        h('img', { src: `api/examples/${example.id}/snapshot`, alt: '', loading: 'lazy' })))));
}

function review(example) {
  const path = 'examples/' + example.id, label = labelInput({ value: example.label }), failure = problem();
  const change = (done, ...request) => failure.during(async () => {
    await call(...request);
    toast(done);
    opened.close();
  });
  const remove = button('Delete', () => {
    remove.textContent = 'Delete for good?';
    remove.onclick = change('The example is deleted.', 'DELETE', path);
  }, '.danger');
  const opened = dialog(chip(example.label), h('p.quiet', {}, 'Added ', when(example.added)), player('api/' + path, example),
    h('form.row.bottom', { onsubmit: event => change('The example is relabelled.', 'PATCH', path, { label: label.value })(event) },
      field('Label', label), h('button.primary', {}, 'Relabel'), remove),
    failure);
}
