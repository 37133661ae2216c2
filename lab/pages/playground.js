// The playground: a program with its inputs on one side, and what the compiler makes of it on the other.
// Its address may name a lesson, a program of that lesson and a schedule. Otherwise it edits playground.uir.

import {compiledPane} from './compiled.js';
import {ask} from './connection.js';
import {el, icon} from './dom.js';
import {Editor} from './editor.js';
import {targetOf} from './example.js';
import {withNews} from './news.js';
import {Runner} from './runner.js';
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

export async function playgroundPage([lessonId, name, scheduleName], page) {
  const lesson = lessonId && withNews(await ask('lesson', {lesson: lessonId}));
  const part = lesson ? lesson.parts.find(({file}) => file === name) : {text: firstProgram, ...firstInputs};
  const work = await (lesson ? Work.open({lesson: lesson.id, file: name}, page)
    : Work.open({}, page, {blank: firstProgram}));
  const editor = work.attach(new Editor({language: 'uir', label: 'Program', scrolls: true, onRun: () => runner.run()}));
  const runner = await Runner.open({work, page, given: part,
    buttons: el('span', {class: 'shortcut muted'}, el('kbd', {}, 'Ctrl'), ' ', el('kbd', {}, 'Enter'), ' runs')});
  const {findings} = runner;
  const compiled = await compiledPane(work, page,
    scheduleName && {place: {lesson: lesson.id, file: scheduleName}, target: targetOf(lesson, scheduleName)});
  await findings.ready;

  return {title: lesson ? name : 'Playground', element: el('div', {class: 'playground'},
    el('h1', {class: 'visually-hidden'}, 'Playground'),
    el('section', {class: 'card pane source', 'aria-label': 'Program'},
      el('div', {class: 'card-head'}, el('span', {class: 'file-name'}, work.name), work.state,
        el('span', {class: 'spacer'}),
        lesson &&
          el('a', {class: 'button quiet', href: `#/lesson/${lesson.id}`}, icon('book'), `Lesson ${lesson.number}`),
        work.restoreButton('Restore', part.text, editor), work.downloadButton('Download', {kind: 'quiet'})),
      work.trouble, editor.element, findings.elements, runner.element),
    compiled)};
}

export const linkPage = (data, page) => playgroundPage([], page);
