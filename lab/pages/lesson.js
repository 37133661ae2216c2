// A lesson: its text with the examples and questions in it, then its exercises, and a table of contents.

import {ask, Latest, onReconnect} from './connection.js';
import {el, icon, notice, sentence, show} from './dom.js';
import {programExample, scheduleExample} from './example.js';
import {exerciseCard} from './exercise.js';
import {NO_WEEK, stateIcon} from './home.js';
import {handInButton, whereFilesAre} from './host.js';
import {listing, prose} from './markup.js';
import {withNews} from './news.js';
import {isDoneHere, loadCourse, markRead} from './progress.js';
import {questionCard} from './question.js';

// One file that cannot be read does not take the rest of the lesson with it.
const orNotice = (card) => card.catch((error) => notice('bad', sentence(error.message)));

function partElements(lesson, page, onProgress) {
  const programs = new Map();
  return lesson.parts.map((part) => {
    if (part.kind === 'prose') return prose(part.html);
    if (part.kind === 'question') return orNotice(questionCard(lesson, part, page, onProgress));
    if (part.file && part.language === 'uir') {
      programs.set(part.file, programExample(lesson, part, page));
      return orNotice(programs.get(part.file).then(({element}) => element));
    }
    const program = part.file && part.language === 'sched' && programs.get(part.text.match(/, for (\S+\.uir)/)?.[1]);
    return program ? orNotice(scheduleExample(lesson, part, program, page)) : listing(part);
  });
}

function linkTo(lesson, {id, target}, label) {
  const href = `#/lesson/${lesson.id}/${id}`;
  target.tabIndex = -1;
  return el('a', {href, onclick(event) {
    event.preventDefault();
    history.replaceState(null, '', href);
    target.focus({preventScroll: true});
    target.scrollIntoView();
  }}, label);
}

// Each entry is {id, label, target}. The one whose target is being read is marked.
function contents(lesson, groups, page) {
  const entries = Object.values(groups).flat();
  for (const entry of entries) entry.link = linkTo(lesson, entry, entry.label);
  addEventListener('scroll', () => {
    const current = entries.findLast(({target}) => target.getBoundingClientRect().top < innerHeight / 3);
    entries.forEach((entry) => { entry.link.ariaCurrent = entry === current ? 'location' : null; });
  }, {signal: page});
  return el('nav', {class: 'contents', 'aria-label': 'This lesson'},
    el('a', {href: '#/'}, icon('left'), 'All lessons'),
    Object.entries(groups).map(([name, group]) =>
      group.length > 0 && [el('div', {class: 'eyebrow'}, name), group.map(({link}) => link)]));
}

// Calls `onRead` once the end of the text is on the screen, or anywhere above it: a jump may pass it unseen.
function endOfText(lesson, page, onRead) {
  const end = el('div', {class: 'end-of-text'});
  const observer = new IntersectionObserver((sightings) => {
    if (!sightings.some(({isIntersecting}) => isIntersecting)) return;
    observer.disconnect();
    onRead();
  }, {rootMargin: '1000000px 0px 0px'});
  if (!lesson.read) observer.observe(end);
  page.addEventListener('abort', () => observer.disconnect());
  return end;
}

// Says that the lesson is finished, or links to each thing that is left.
function standingNotice(status, questions, exercises) {
  if (status.finished) return notice('good', el('strong', {}, 'You have finished this lesson.'));
  const left = [
    !status.read && 'the reading',
    ...questions.map((entry, k) => !status.answered[k] && linkTo(status, entry, `question ${k + 1}`)),
    ...exercises.map((entry, k) => !status.exercises[k].passed &&
      [linkTo(status, entry, `exercise ${k + 1}`), status.exercises[k].isUngraded && ' (not graded here)'])];
  return notice('info', isDoneHere(status) && 'You have done all that can be checked here. ',
    el('strong', {}, 'Left in this lesson: '),
    left.filter(Boolean).map((item, k) => [k > 0 && ', ', item]), '.');
}

const neighbour = (lesson, rel, word) => lesson && el('a', {class: 'card', rel, href: `#/lesson/${lesson.id}`},
  el('span', {class: 'eyebrow'}, `${word}: lesson ${lesson.number}`), lesson.title);

async function exerciseEntry({id, title, passed}, index, page, onProgress) {
  const state = el('span', {}, stateIcon(passed));
  const target = await orNotice(exerciseCard(id, index + 1, page, () => {
    show(state, stateIcon(true));
    onProgress();
  }));
  return {id, label: [state, title], target};
}

export const lessonHeader = ({week, number, title}, note) =>
  el('header', {}, el('div', {class: 'eyebrow'}, week === NO_WEEK ? 'Homework' : `Week ${week} · Lesson ${number}`),
    el('h1', {}, title), note);

export async function lessonPage([name = '', anchor], page) {
  const [lesson, course] = await Promise.all([ask('lesson', {lesson: name}).then(withNews), loadCourse()]);
  const {lessons, workspace} = course;
  const standing = el('div', {class: 'standing', role: 'status'});
  const progress = new Latest(page, loadCourse, showStanding, () => {});
  const onProgress = () => progress.now();
  const [parts, exercises] = await Promise.all([
    Promise.all(partElements(lesson, page, onProgress)),
    Promise.all(lesson.exercises.map((exercise, index) => exerciseEntry(exercise, index, page, onProgress)))]);
  const questions = parts.filter((part, k) => lesson.parts[k].kind === 'question')
    .map((target, k) => ({id: `question-${k + 1}`, target}));
  const sections = parts.flatMap((part) => [...part.querySelectorAll(':scope > h2')]).map((target) =>
    ({id: target.textContent.toLowerCase().replace(/\W+/g, '-'), label: target.textContent, target}));
  const at = lessons.findIndex(({id}) => id === lesson.id);

  function showStanding({lessons}) {
    show(standing, standingNotice(lessons[at], questions, exercises));
  }

  function onRead() {
    markRead(workspace, lesson.id);
    onProgress();
  }

  showStanding(course);
  onReconnect(onProgress, page);
  const element = el('div', {class: 'page lesson'},
    contents(lesson, {'In this lesson': sections, 'Exercises': exercises}, page),
    el('article', {},
      lessonHeader(lesson, whereFilesAre(lesson)), parts, endOfText(lesson, page, onRead),
      exercises.length > 0 && el('div', {class: 'prose'}, el('h2', {}, 'Exercises')),
      exercises.map(({target}) => target), standing, handInButton(lesson),
      el('nav', {class: 'neighbours', 'aria-label': 'Other lessons'},
        neighbour(lessons[at - 1], 'prev', 'Previous'), neighbour(lessons[at + 1], 'next', 'Next'))));
  const target = [...exercises, ...questions, ...sections].find(({id}) => id === anchor)?.target;
  return {title: lesson.title, element, target};
}
