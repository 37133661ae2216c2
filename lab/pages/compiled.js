// The playground's second pane: a program as lowered .uir, C or CUDA, under a schedule.
// The server says which source line each line came from, and pointing at either lights the other.

import {ask, isUnreachable, Latest, onReconnect} from './connection.js';
import {badge, button, counted, download, el, notice, sentence, show, tabs} from './dom.js';
import {Editor} from './editor.js';
import {blamesSchedule, diagnosticNotice} from './findings.js';
import {recall, remember} from './storage.js';
import {Work} from './work.js';

const targets = {uir: 'Lowered .uir', c: 'C', cuda: 'CUDA'};
const endings = {uir: '.lowered.uir', c: '.c', cuda: '.cu'};
const schedules = {none: 'No schedule', automatic: 'Automatic (-O)', own: 'My schedule'};
const emptySchedule = 'uir-schedule 1\n# One directive a line, such as: compute_root %padded\n';

// Lights lines in both editors, and says the same in words. Returns a function that takes a new map.
function linkLines(source, output, caption) {
  let map = [];
  let shown;

  function light(line, pointed) {
    const became = line ? map.flatMap((from, index) => from === line ? [index + 1] : []) : [];
    if (shown === `${line} ${pointed === source}`) return;
    shown = `${line} ${pointed === source}`;
    source.light(became.length > 0 ? [line] : [], pointed === output);
    output.light(became, pointed === source);
    show(caption, map.length === 0 ? null : !line ? 'Point at a line on either side to see its counterpart.'
      : became.length === 0 ? `Line ${line} left no line of its own.`
        : `Line ${line} became ${became.length > 4 ? counted(became.length, 'line') : listed(became)}.`);
  }

  const listed = (lines) => `${lines.length > 1 ? 'lines' : 'line'} ${lines.join(', ')}`;
  source.onPoint((line) => light(line, source));
  output.onPoint((line) => light(map[line - 1], output));
  return (newMap) => {
    map = newMap;
    shown = null;
    light(source.hasFocus ? source.cursorLine : null, source);
  };
}

// It starts with the given `target` and `schedule`, and with `directives` as the user's own schedule. That lies beside
// the program, unless it has a `place`. Gives the pane, and a function that gives the same three as they are now.
export async function compiledPane(work, page, {place, target = 'c', schedule = 'none', directives}) {
  const ownWork = await Work.open(place ?? {...work.place, beside: 'schedule'}, page,
    {blank: directives || emptySchedule});
  const key = `compiled:${(place ? ownWork : work).path}`;
  const chosen = recall(key) ?? {target, schedule};
  const output = new Editor({language: 'c', label: 'Compiled program', readOnly: true, scrolls: true});
  const automatic = new Editor({language: 'sched', label: 'Automatic schedule', readOnly: true, scrolls: true});
  const own = ownWork.attach(new Editor({language: 'sched', label: 'Schedule', scrolls: true}));
  const copyButton = button('Edit a copy', editCopy, {kind: 'quiet', disabled: true});
  const caption = el('span', {class: 'muted spacer'});
  const state = el('span', {role: 'status'});
  const problems = el('div', {class: 'problems'});
  const setMap = linkLines(work.editor, output, caption);
  const compiler = new Latest(page, request, showAnswer, showError);
  let shownTarget = null;

  function request(signal) {
    return ask('compile', {source: work.editor.text, target: chosen.target, optimize: chosen.schedule === 'automatic',
      schedule: chosen.schedule === 'own' ? own.text : undefined}, {signal});
  }

  function showAnswer({text, map, schedule, remarks}) {
    output.load(text, chosen.target);
    if (chosen.target !== shownTarget) output.scrollToLine(map.findIndex(Boolean) + 1);
    shownTarget = chosen.target;
    showAutomatic(chosen.schedule === 'automatic' ? schedule : '');
    setMap(map);
    showTrouble(null, [], remarks.map((remark) => notice('info', remark)));
  }

  function showError(error) {
    const inSchedule = blamesSchedule(error) ? error.diagnostics : [];
    if (chosen.target !== shownTarget) output.load('');
    showAutomatic('');
    setMap([]);
    showTrouble(badge('warn', output.text ? 'Out of date' : 'Not compiled'), inSchedule,
      inSchedule.length > 0 ? inSchedule.map((diagnostic) => diagnosticNotice(diagnostic, own))
        : !isUnreachable(error) && notice('warn', sentence(error.message)));
  }

  function showAutomatic(schedule) {
    automatic.load(schedule);
    copyButton.disabled = !schedule;
  }

  function showTrouble(summary, inSchedule, notices) {
    pane.classList.toggle('stale', summary !== null);
    show(state, summary);
    show(problems, notices);
    own.showDiagnostics(inSchedule);
  }

  function choose(change) {
    remember(key, Object.assign(chosen, change));
    picker.value = chosen.schedule;
    automaticPanel.hidden = chosen.schedule !== 'automatic';
    ownPanel.hidden = chosen.schedule !== 'own';
    compiler.soon();
  }

  function editCopy() {
    choose({schedule: 'own'});
    ownWork.replace(automatic.text);
    own.focus();
  }

  const targetTabs = tabs('Compile to', targets, (target) => choose({target}));
  const picker = el('select', {'aria-label': 'Schedule', onchange: () => choose({schedule: picker.value})},
    Object.entries(schedules).map(([value, label]) => el('option', {value}, label)));
  const panel = (head, ...rest) =>
    el('div', {class: 'schedule-panel'}, el('div', {class: 'card-head file-bar'}, head), rest);
  const automaticPanel = panel([el('span', {class: 'eyebrow spacer'}, 'What -O chose'), copyButton],
    automatic.element);
  const ownPanel = panel([el('span', {class: 'file-name'}, ownWork.name), ownWork.state,
    el('span', {class: 'spacer'}), directives ? ownWork.restoreButton('Restore', directives, own) : null], own.element);
  const save = () => output.text && download(work.name.replace(/\.uir$/, endings[shownTarget]), output.text);
  const pane = el('section', {class: 'card pane compiled', 'aria-label': 'Compiled program'},
    el('div', {class: 'card-head'}, targetTabs.element, el('span', {class: 'spacer'}), picker,
      button('', save, {kind: 'quiet', symbol: 'download', 'aria-label': 'Download', title: 'Download'})),
    ownWork.trouble, automaticPanel, ownPanel, output.element,
    el('div', {class: 'verdict'}, state, caption), problems);

  output.element.classList.add('compiled-text');
  work.editor.watch(() => compiler.soon());
  own.watch(() => compiler.soon());
  onReconnect(() => compiler.now(), page);
  targetTabs.select(chosen.target);
  return {pane, choices: () => ({...chosen, directives: chosen.schedule === 'own' ? own.text : undefined})};
}
