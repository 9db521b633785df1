// Training, the comparison of bundles, activation and rolling back.
import { call, follow, onState, state } from './api.js';
import { button, chip, count, empty, fill, h, heading, list, problem, sentence, toast, when } from './dom.js';
import { byLabel } from './gallery.js';

export function train(signal) {
  const failure = problem(), result = h('div'), rows = h('ul.items.bundles');
  const switchTo = (path, done) => failure.during(async () => {
    await call('POST', path);
    toast(done);
  });
  const activate = (id, kind) => button('Activate', switchTo(`bundles/${id}/activate`, 'The bundle is active.'), kind);
  const rollBack = button('Roll back', switchTo('rollback', 'The previous bundle is active again.'), '.roll-back');
  let picked, newest; // the bundle whose result the user asked for, until there is a newer one

  const version = item => JSON.stringify([item, state.bundles.active]);
  const showResult = list(result, version, record => record ? outcome(record, activate)
    : empty('Nothing has been trained yet', 'After a training you see here how the new bundle compares with the one in use. Nothing changes until you activate it.'));
  const showRows = list(rows, version, ({ id, name, labels, trained }) => h('li.stack', {},
    h('div.row', {}, h('span.grow', {}, h('strong', {}, name ?? when(trained)), ' ', h('code.quiet', {}, id)),
      trained && button('Result', () => show(picked = id)),
      id === state.bundles.active ? h('span.state.online', {}, 'active') : activate(id)),
    h('div.row', {}, labels.map(chip))));
  const show = () => {
    const { trained, base, base_labels, base_built_in, previous } = state.bundles;
    if (newest !== trained[0]?.trained) [picked, newest] = [undefined, trained[0]?.trained];
    showResult([trained.find(r => r.id === picked) ?? trained[0]]);
    showRows([...trained, { id: base, labels: base_labels, name: base_built_in ? 'Starter' : 'Configured' }]);
    Object.assign(rollBack, { disabled: !previous, title: previous ? 'Back to bundle ' + previous : '' });
    own.hidden = !state.cameras.some(c => c.own_bundle);
  };
  const own = h('p.quiet', {}, 'Cameras with a bundle of their own in the config keep it.');
  onState(signal, show);
  return h('div.split', {},
    h('section.stack', {}, heading('Train a bundle'), starter(signal), result),
    h('section.stack', {}, heading('Bundles', rollBack), failure, rows, own));
}

/** The card with the Train button. */
function starter(signal) {
  const failure = problem(), unread = problem(), failed = problem(), summary = h('div.stack');
  const bar = h('progress', { max: 1, 'aria-label': 'Training' }), stage = h('span.quiet', { role: 'status' });
  const start = button('Train', failure.during(() => call('POST', 'training')), '.primary.train');
  const cancel = button('Cancel', failure.during(() => call('DELETE', 'training')));
  let ready = false;
  const show = () => {
    const { running, share, error } = state.training;
    start.disabled = running || !ready;
    bar.hidden = cancel.hidden = !running;
    bar.value = share;
    const text = running ? state.training.stage + '…' : ready ? 'It runs at low priority, and the cameras go on.' : '';
    if (stage.textContent !== text) stage.textContent = text;
    failed.show(error && 'the training failed: ' + error);
  };
  follow(signal, 'examples_revision', () => 'examples', ({ examples, lacking }) => {
    ready = !lacking;
    fill(summary, examples.length > 0 && h('div.row.loose', {}, byLabel(examples).map(([label, all]) => h('span', {}, chip(label), h('span.quiet', {}, ' × ' + all.length)))),
      lacking && h('p', {}, sentence(lacking), ' ', h('a', { href: '#teach' }, 'Add examples')));
    show();
  }, unread);
  onState(signal, show);
  return h('div.card.stack', {}, summary, unread, h('div.row', {}, start, cancel, stage), bar, failure, failed);
}

function outcome(record, activate) {
  const { all, unseen, current, untaught } = record.comparison, { active, base, base_built_in, base_labels, trained } = state.bundles;
  const seen = all.examples - unseen.examples, address = 'api/bundles/' + record.id;
  const foreign = !trained.some(r => r.id === current && r.comparison.current) && !(current === base && base_built_in);
  const lost = (trained.find(r => r.id === active)?.labels ?? base_labels).filter(l => l !== 'background' && !record.labels.includes(l));
  const notes = !current ? record.notes.map(sentence) : [
    seen > 0 && `The bundle that was in use had been trained on ${seen} of the ${all.examples} examples, so its score on all of them flatters it.`,
    seen > 0 && unseen.examples === 0 && 'There is no fair comparison until you add examples.',
    foreign && 'The bundle that was in use was trained elsewhere. If that was on these examples, its score flatters it.',
    untaught?.length > 0 && `It had not been taught ${untaught.join(', ')}, so it gets those examples wrong.`,
    lost.length > 0 && `The new bundle knows only your examples. Once it is active, ${lost.join(', ')} will no longer be recognised.`,
    ...(record.notes ?? []).map(sentence),
  ].filter(Boolean);
  const frame = h('iframe', { title: 'Report on the held-out examples', src: address + '/report', loading: 'lazy' });
  return h('div.card.stack.outcome', {},
    h('div.row', {}, h('h3.grow', {}, 'Bundle ', h('code', {}, record.id)), h('a.button', { href: address + '/file' }, 'Download'),
      record.id === active ? h('span.state.online', {}, 'active') : activate(record.id, '.primary')),
    seen > 0 && unseen.examples > 0 && table(`On the ${count(unseen.examples, 'example')} that neither had seen`, unseen, current),
    current && table(`On all ${all.examples} examples`, all, current, seen > 0),
    current && h('p.quiet', {}, 'For this bundle’s score, each example is judged by a bundle trained without it. Examples of one person and place flatter any score.'),
    notes.length > 0 && h('ul.notes', {}, notes.map(note => h('li', {}, note))),
    h('details', {}, h('summary', {}, 'The full report'), frame));
}

function table(title, pair, current, flattered) {
  const measures = {
    'Right label': s => `${s.correct} of ${pair.examples}`,
    'Events raised': s => `${s.events.matched} of ${s.events.matched + s.events.missed}`,
    'False events': s => s.events.false,
  };
  return h('table', {},
    h('thead', {}, h('tr', {}, h('th', {}, title), h('th', {}, 'This bundle'), h('th', {}, flattered ? 'Then in use (flattered)' : 'Then in use', h('code', {}, current)))),
    h('tbody', {}, Object.entries(measures).map(([name, measure]) =>
      h('tr', {}, h('th', { scope: 'row' }, name), h('td', {}, measure(pair.new)), h('td', {}, measure(pair.current))))));
}
