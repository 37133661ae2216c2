// An exercise in any of the four languages: its statement, an editor, the grade, and hints one at a time.

import {ask, Latest} from './connection.js';
import {badge, button, el, notice, oncePerClick, reveal, sentence, show, showAwaited} from './dom.js';
import {Editor} from './editor.js';
import {scheduleFindings} from './findings.js';
import {gradeReport} from './grade.js';
import {compilerNotice} from './host.js';
import {listing, prose} from './markup.js';
import {Runner} from './runner.js';
import {sharing} from './share.js';
import {showStepper} from './views.js';
import {Work} from './work.js';

const tasks = {uir: 'Write .uir', c: 'Write C', schedule: 'Write a schedule', answer: 'Work it out',
  command: 'Write a program'};

const drawer = (title, content) => el('details', {class: 'drawer'}, el('summary', {}, title), content);

// What a language adds around the toolbar: findings as one types, and a drawer.
async function aids({language, program}, work, page) {
  if (language === 'uir') {
    const share = sharing(() => runner.contents());
    const runner = await Runner.open({work, page, buttons: share.control});
    runner.element.append(share.panel);
    runner.runButton.classList.remove('primary');
    return {findings: runner.findings, more: drawer('Run it on your own inputs', runner.element)};
  }
  if (language === 'schedule') {
    return {findings: scheduleFindings(work.editor, page, () => program),
      more: drawer('The program to schedule', listing({language: 'uir', text: program}))};
  }
  return {};
}

function hintList(exercise, onError) {
  const list = el('div', {class: 'replies hints', role: 'status'});
  let left = 0;
  const control = button('', oncePerClick(next), {symbol: 'hint'});
  const label = control.appendChild(el('span'));

  async function next() {
    if (left === 0) return;
    try {
      showHints(await ask('hint', {exercise: exercise.id}));
      reveal(list);
    } catch (error) {
      onError(error);
    }
  }

  function showHints({hints, hints_left: remaining}) {
    left = remaining;
    list.append(...hints.map((html, index) => notice('info', el('strong', {}, `Hint ${index + 1}`), prose(html)))
      .slice(list.children.length));
    show(label, left > 0 ? `Hint (${left} left)` : 'No more hints');
    control.ariaDisabled = left === 0;
    control.hidden = left + hints.length === 0;
  }

  showHints(exercise);
  return {list, control};
}

export async function exerciseCard(id, number, page, onPass) {
  const place = {exercise: id};
  const work = await Work.open(place, page, {route: 'exercise'});
  const exercise = work.file;
  const language = {cpp: 'cpp', py: 'python'}[work.name.split('.').pop()] ?? exercise.language;
  const editor = work.attach(new Editor({language, label: `Your answer to: ${exercise.title}`, onRun: grade}));
  const status = el('span', {}, exercise.passed && badge('good', 'Passed'));
  const outcome = el('div', {class: 'outcome grade', role: 'status'});
  const tell = (...content) => {
    outcome.classList.remove('stale');
    showAwaited(outcome, content);
  };
  const showError = (error) => tell(notice('bad', sentence(error.message)));
  const {findings, more} = await aids(exercise, work, page);
  const hints = hintList(exercise, showError);
  const lack = ['c', 'command'].includes(exercise.language) && compilerNotice('Grading this');
  let source;  // as last graded
  const grader = new Latest(page, request, showGrade, showError);

  // The findings come first, or they would push the grade off the screen again.
  async function request(signal) {
    await findings?.checker.now();
    reveal(outcome);
    return ask('grade', {...place, source}, {signal});
  }

  function grade() {
    if (lack) return reveal(lack);
    source = editor.text;
    tell(el('span', {class: 'muted'}, 'Grading…'));
    work.save();
    grader.now();
  }

  function showGrade(answer) {
    const step = () => showStepper(work.name, {source, exercise: id}, page);
    const report = gradeReport(answer, editor, findings, exercise.language === 'uir' && step);
    if (editor.text === source) tell(report);
    else show(outcome, report);  // the user is typing, so the page stays still
    if (!answer.passed) return;
    show(status, badge('good', 'Passed'));
    onPass();
  }

  function reset() {
    work.replace(exercise.starter);
    show(outcome);
  }

  editor.watch(() => outcome.classList.toggle('stale', editor.text !== source));
  await findings?.ready;
  return el('section', {class: 'card exercise', 'aria-label': exercise.title, 'data-exercise': id},
    el('div', {class: 'card-head'},
      el('div', {class: 'spacer'},
        el('div', {class: 'eyebrow'}, `Exercise ${number} · ${tasks[exercise.language]}`),
        el('h3', {}, exercise.title)),
      status),
    el('div', {class: 'statement'}, prose(exercise.statement)),
    el('div', {class: 'card-head file-bar'}, el('span', {class: 'file-name'}, work.name), work.state,
      el('span', {class: 'spacer'}), button('Reset', reset, {kind: 'quiet', symbol: 'reset'})),
    work.trouble, editor.element, findings?.elements,
    el('div', {class: 'runner'},
      lack,
      el('div', {class: 'toolbar'},
        !lack && button('Grade', grade, {kind: 'primary', symbol: 'check', title: 'Ctrl-Enter in the editor'}),
        hints.control),
      outcome, hints.list),
    more);
}
