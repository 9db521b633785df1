// The examples by label, and the dialog that plays, relabels and deletes one.
import { h } from './preact/preact.mjs';
import { useMemo, useState } from './preact/hooks.mjs';
import { deleteExample, relabelExample, urlOf } from './api.js';
import { Button, Field, LabelInput, LabelSuggestions } from './controls.js';
import { Dialog, useDialog } from './dialog.js';
import { count } from './format.js';
import { useAction, useExamples, useRecognizer } from './hooks.js';
import { Chip, Empty, ErrorNotice, FocusList, Heading, Time } from './layout.js';
import { Player } from './player.js';
import { useToast } from './toast.js';
/** @import { DialogState } from './dialog.js' */
/** @import { Example } from './types.js' */

/** Groups examples by label, in alphabetical order. @param {Example[]} examples */
export function groupByLabel(examples) {
  const labels = [...new Set(examples.map(example => example.label))].sort((a, b) => a.localeCompare(b));
  return labels.map(label => ({ label, examples: examples.filter(example => example.label === label) }));
}

export function Gallery() {
  const { least_examples: needed } = useRecognizer();
  const { list, error } = useExamples();
  /** @type {DialogState<Example>} */
  const { item: opened, open, close } = useDialog();
  // The state changes far more often than the list, which may be long.
  const groups = useMemo(() => groupByLabel(list?.examples ?? []).map(group => h(Group, { key: group.label, ...group, needed, onOpen: open })), [list, needed, open]);

  return h('section', { class: 'stack' },
    h(Heading, { title: 'Examples' }, list && !list.lacking && h('a', { class: 'button primary', href: '#train' }, 'Go on to train')),
    h(ErrorNotice, { error }),
    groups.length > 0 && h(FocusList, { tag: 'div', class: 'stack' }, groups),
    list && (list.examples.length === 0
      ? h(Empty, { title: 'No examples yet' }, `Type a label and record it ${needed} times or more. Then do the same for each other action.`)
      : h('p', { class: 'quiet' }, 'The examples are ordinary files in ', h('code', null, list.folder), '. You can give that folder to ', h('code', null, 'trainer train'), '.')),
    h(LabelSuggestions, { examples: list?.examples }),
    opened && h(ExampleDialog, { key: opened.id, example: opened, onClose: close }));
}

/** @param {{label: string, examples: Example[], needed: number, onOpen: (example: Example) => void}} props */
function Group({ label, examples, needed, onOpen }) {
  const missing = label === 'background' ? 0 : needed - examples.length;
  return h('div', { class: 'card stack group' },
    h('div', { class: 'row' },
      h(Chip, { label }),
      h('span', { class: 'quiet' }, count(examples.length, 'example')),
      missing > 0 && h('span', { class: 'state connecting' }, `needs ${missing} more`)),
    h('div', { class: 'examples' }, examples.map((example, i) =>
      h(Button, { key: example.id, class: 'thumb', 'aria-label': `Example ${i + 1} of ${label}`, onClick: () => onOpen(example) },
        h('img', { loading: 'lazy', src: urlOf('examples', example.id) + '/snapshot', alt: '' })))));
}

/** @param {{example: Example, onClose: () => void}} props */
function ExampleDialog({ example, onClose }) {
  const [label, setLabel] = useState(example.label);
  const [confirming, setConfirming] = useState(false);
  const action = useAction();
  const toast = useToast();
  /** @param {() => Promise<void>} request @param {string} confirmation */
  const change = (request, confirmation) => action.handle(async () => {
    await request();
    toast(confirmation);
    onClose();
  });
  const relabel = change(() => relabelExample(example.id, label), 'The example is relabelled.');
  const remove = change(() => deleteExample(example.id), 'The example is deleted.');

  return h(Dialog, { title: h(Chip, { label: example.label }), onClose },
    h('p', { class: 'quiet' }, 'Added ', h(Time, { time: example.added })),
    h(Player, { url: urlOf('examples', example.id), label: example.label, box: example.box }),
    h('form', { class: 'row bottom', onSubmit: relabel },
      h(Field, { caption: 'Label' }, h(LabelInput, { value: label, onChange: setLabel })),
      h('button', { class: 'primary' }, 'Relabel'),
      h(Button, { class: 'danger', onClick: confirming ? remove : () => setConfirming(true) }, confirming ? 'Delete permanently?' : 'Delete')),
    h(ErrorNotice, { error: action.error }));
}
