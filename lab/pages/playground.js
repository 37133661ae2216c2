// The playground: a program with its inputs on one side, and what the compiler makes of it on the other.
// Its address may name a lesson, a program of that lesson and a schedule, or be a link that holds a program.
// Otherwise it edits playground.uir.

import {compiledPane} from './compiled.js';
import {ask} from './connection.js';
import {el, icon, notice} from './dom.js';
import {Editor} from './editor.js';
import {targetOf} from './example.js';
import {readLink} from './link.js';
import {withNews} from './news.js';
import {Runner} from './runner.js';
import {sharing} from './share.js';
import {Work} from './work.js';

const firstProgram = `# Three taps, with zeros beyond x's ends.
# It is checked as you type.
%n = size 6
%x = param slot=0 dtype=f32 shape=[%n]
%w = param slot=1 dtype=f32 shape=[3]
%y = param slot=2 dtype=f32 shape=[%n]

%signal = load %x
%weights = load %w
%padded = pad %signal before=[1] after=[1]
%taps = window %padded shape=[3]
%terms = mul %taps %weights
%sum = reduce %terms op=add axes=[1]
%done = store %y %sum
`;
const firstInputs = {inputs: {x: '[1, 2, 3, 4, 5, 6]', w: '[1, 10, 100]'}};

// `given` has the `text`, `sizes` and `inputs` that Restore brings back, and `compiling` is for the second pane.
// The first has room for an `action` in its head, and a `note` below that.
async function playground(work, page, {title, given, compiling = {}, action, note}) {
  const editor = work.attach(new Editor({language: 'uir', label: 'Program', scrolls: true, onRun: () => runner.run()}));
  const runner = await Runner.open({work, page, given,
    buttons: el('span', {class: 'shortcut muted'}, el('kbd', {}, 'Ctrl'), ' ', el('kbd', {}, 'Enter'), ' runs')});
  const {findings} = runner;
  const compiled = await compiledPane(work, page, compiling);
  const share = sharing(async () => ({...await runner.contents(), ...compiled.choices()}), {kind: 'quiet'});
  await findings.ready;

  return {title, element: el('div', {class: 'playground'},
    el('h1', {class: 'visually-hidden'}, 'Playground'),
    el('section', {class: 'card pane source', 'aria-label': 'Program'},
      el('div', {class: 'card-head'}, el('span', {class: 'file-name'}, work.name), work.state,
        el('span', {class: 'spacer'}), action, work.restoreButton('Restore', given.text, editor),
        share.control, work.downloadButton('Download', {kind: 'quiet'})),
      note, share.panel, work.trouble, editor.element, findings.elements, runner.element),
    compiled.pane)};
}

export async function playgroundPage([lessonId, name, scheduleName], page) {
  if (!lessonId) {
    return playground(await Work.open({}, page, {blank: firstProgram}), page,
      {title: 'Playground', given: {text: firstProgram, ...firstInputs}});
  }
  const lesson = withNews(await ask('lesson', {lesson: lessonId}));
  return playground(await Work.open({lesson: lesson.id, file: name}, page), page, {
    title: name,
    given: lesson.parts.find(({file}) => file === name),
    compiling: scheduleName &&
      {place: {lesson: lesson.id, file: scheduleName}, target: targetOf(lesson, scheduleName), schedule: 'own'},
    action: el('a', {class: 'button quiet', href: `#/lesson/${lesson.id}`}, icon('book'), `Lesson ${lesson.number}`),
  });
}

// Each link has a folder of its own in the workspace, from the first edit on.
export async function linkPage(data, page) {
  const {id, source, sizes, inputs, ...compiling} = await readLink(data.join(''));
  return playground(await Work.open({link: id}, page, {blank: source}), page, {
    title: 'From a link',
    given: {text: source, sizes, inputs},
    compiling,
    note: notice('info', 'This program came from a link. Your edits to it are kept apart from ',
      el('a', {href: '#/playground'}, 'your own playground'), '.'),
  });
}
