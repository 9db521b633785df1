// The Train view: training a bundle, activating one, and rolling back.
import { h } from './preact/preact.mjs';
import { useMemo, useState } from './preact/hooks.mjs';
import { activateBundle, cancelTraining, rollBack, startTraining } from './api.js';
import { Button } from './controls.js';
import { sentence } from './format.js';
import { groupByLabel } from './gallery.js';
import { useAction, useExamples, useRecognizer } from './hooks.js';
import { Chip, Empty, ErrorNotice, FocusList, Heading, Time } from './layout.js';
import { Outcome } from './outcome.js';
import { useToast } from './toast.js';
/** @import { ComponentChildren } from './preact/preact.mjs' */

export function Train() {
  const { bundles, cameras } = useRecognizer();
  const { trained, active, base, previous } = bundles;
  const action = useAction();
  const toast = useToast();
  // The result that the user picked is shown until another training ends.
  const [picked, setPicked] = useState({ id: '', newest: '' });
  const newest = trained[0]?.trained;
  const shown = trained.find(bundle => bundle.id === picked.id && newest === picked.newest) ?? trained.at(0);

  /** @param {() => Promise<void>} request @param {string} confirmation */
  const change = (request, confirmation) => action.handle(async () => {
    await request();
    toast(confirmation);
  });
  /** @param {string} id @param {string} [buttonClass] */
  const activation = (id, buttonClass) => id === active
    ? h('span', { class: 'state online' }, 'active')
    : h(Button, { class: buttonClass, onClick: change(() => activateBundle(id), 'The bundle is active.') }, 'Activate');

  return h('div', { class: 'split' },
    h('section', { class: 'stack' },
      h(Heading, { title: 'Train a bundle' }),
      h(TrainingCard, null),
      shown
        ? h(Outcome, { key: shown.id + shown.trained, bundle: shown, bundles }, activation(shown.id, 'primary'))
        : h(Empty, { title: 'Nothing has been trained yet' },
          'After a training, you see here how the new bundle compares with the active one. Nothing changes until you activate it.')),
    h('section', { class: 'stack' },
      h(Heading, { title: 'Bundles' },
        h(Button, { disabled: !previous, title: previous && 'Back to bundle ' + previous, onClick: change(rollBack, 'The previous bundle is active again.') }, 'Roll back')),
      h(ErrorNotice, { error: action.error }),
      h(FocusList, { tag: 'ul', class: 'items bundles' },
        trained.map(({ id, labels, trained: time }) => h(BundleRow, { key: id, id, labels, name: h(Time, { time }) },
          h(Button, { onClick: () => setPicked({ id, newest }) }, 'Result'), activation(id))),
        h(BundleRow, { id: base, labels: bundles.base_labels, name: bundles.base_built_in ? 'Starter' : 'Configured' }, activation(base))),
      cameras.some(camera => camera.own_bundle) && h('p', { class: 'quiet' }, 'A camera that has its own bundle in the config keeps that bundle.')));
}

/** @param {{id: string, name: ComponentChildren, labels: string[], children?: ComponentChildren}} props */
const BundleRow = ({ id, name, labels, children }) =>
  h('li', { class: 'stack' },
    h('div', { class: 'row' }, h('span', { class: 'grow' }, h('strong', null, name), ' ', h('code', { class: 'quiet' }, id)), children),
    h('div', { class: 'row' }, labels.map(label => h(Chip, { key: label, label }))));

/** The number of examples of each label, the Train button, and the training's progress. */
function TrainingCard() {
  const { running, stage, share, error } = useRecognizer().training;
  const { list, error: listError } = useExamples();
  const action = useAction();
  const groups = useMemo(() => groupByLabel(list?.examples ?? []), [list]);
  const ready = list && !list.lacking;
  return h('div', { class: 'card stack' },
    groups.length > 0 && h('div', { class: 'row loose' }, groups.map(({ label, examples }) =>
      h('span', { key: label }, h(Chip, { label }), h('span', { class: 'quiet' }, ' × ' + examples.length)))),
    list?.lacking && h('p', null, sentence(list.lacking), ' ', h('a', { href: '#teach' }, 'Add examples')),
    h(ErrorNotice, { error: listError }),
    h('div', { class: 'row' },
      h(Button, { class: 'primary train', disabled: running || !ready, onClick: action.handle(startTraining) }, 'Train'),
      running && h(Button, { onClick: action.handle(cancelTraining) }, 'Cancel'),
      h('span', { class: 'quiet', role: 'status' }, running ? stage + '…' : ready && 'Training has low priority, and the cameras keep running.')),
    running && h('progress', { max: 1, value: share, 'aria-label': 'Training' }),
    h(ErrorNotice, { error: action.error }),
    h(ErrorNotice, { error: error && 'the training failed: ' + error }));
}
