// What the pages say and do on the site, where the work is in the browser and there is no C compiler.

import {exportAnswers, exportWorkspace, importWorkspace} from './archives.js';
import {button, el, notice, oncePerClick, sentence, show} from './dom.js';
import {announce} from './news.js';
import {offlineState} from './offline.js';
import {events, refusal} from './store.js';

export {preview} from './preview.js';
export {ungradedExercises} from './workers.js';

// The action may give a sentence to announce.
const actionButton = (label, action, options) => button(label, oncePerClick(async () => {
  try {
    const told = await action();
    if (told) announce('good', told);
  } catch (error) {
    announce('bad', sentence(error.message));
  }
}), {symbol: 'download', ...options});

const exportButton = () =>
  actionButton('Export', exportWorkspace, {title: 'A zip of the folder that uirc learn opens'});

function importButton() {
  const chooser = el('input', {type: 'file', accept: '.zip', hidden: true, async onchange() {
    const [file] = chooser.files;
    chooser.value = '';
    try {
      const news = await importWorkspace(file);
      announce('good', `${file.name} is imported.`, news.map((line) => el('div', {}, line)));
      dispatchEvent(new Event('hashchange'));  // to show its progress
    } catch (error) {
      announce('bad', sentence(error.message));
    }
  }});
  return [button('Import', () => chooser.click(), {title: 'Add the work in an exported zip to yours'}), chooser];
}

export const whereWorkIs = () => [
  el('small', {}, 'Your work is only in this browser, which may clear it, as Safari does after a week away. ',
    'Export it to keep a copy, or to go on elsewhere. ', offlineState),
  el('div', {class: 'toolbar'}, exportButton(), importButton(), actionButton('Hand in', () => exportAnswers(),
    {title: 'A zip of your answers to all exercises'}))];

export const whereFilesAre = (lesson) => lesson.parts.some(({language}) => language === 'console') &&
  el('p', {class: 'muted'}, 'Its programs run on this page. Its commands are for an installed uirc, and are shown ',
    'with their output.');

export const handInButton = (lesson) => lesson.exercises.length > 0 &&
  el('div', {class: 'toolbar'}, actionButton('Download my answers, to hand in', () => exportAnswers(lesson)));

export const compilerNotice = (what) => notice('info', `${what} needs a C compiler, which a browser lacks. `,
  'To get one, open uirc\'s source in its dev container, or on Linux or WSL, and run ', el('code', {}, './dev build'),
  '. Then ', el('code', {}, 'build/uirc serve'), ' opens this lab with the workspace that you export from here. ',
  'For an exercise of your instructor\'s own, ask for its handout too.');

function showRefusal() {
  const cause = {QuotaExceededError: 'This browser\'s storage is full. ',
    VersionError: 'A later version of this site has stored work here; reload the page. '}[refusal()?.name];
  show(document.getElementById('connection'), refusal() && notice('bad',
    el('strong', {}, cause ?? 'This browser forbids the site to store anything. '),
    'What you do now lasts only as long as this tab. Export it before you leave. ', exportButton()));
}

events.addEventListener('change', showRefusal);
events.addEventListener('cleared', () => announce('warn', 'The browser has cleared this site\'s storage. ',
  'This tab still had your work, and stores it again. To leave none, close the tab first.'));
addEventListener('beforeunload', (event) => refusal() && event.preventDefault());

// Firefox asks the user, so this waits until there is work to keep.
addEventListener('input', () => navigator.storage?.persist().catch(() => {}), {once: true});
