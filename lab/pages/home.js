// The home page: the course by weeks, and how far one has come.

import {el, icon} from './dom.js';
import {whereWorkIs} from './host.js';
import {isBegun, isDoneHere, loadCourse, passedIn, whatIsLeft} from './progress.js';

export const NO_WEEK = 1000;  // that of the pages which uirc site makes for homework

// A ring that is empty, half full or ticked.
export function stateIcon(finished, begun = false) {
  const [symbol, label] = finished ? ['good', 'Finished'] : begun ? ['begun', 'Begun'] : ['ring', 'To do'];
  return el('span', {class: `state ${symbol}`, role: 'img', 'aria-label': label, title: label}, icon(symbol));
}

function lessonRow(lesson, isNext) {
  const total = lesson.exercises.length;
  return el('li', {}, el('a', {href: `#/lesson/${lesson.id}`, class: isNext && 'next'},
    stateIcon(lesson.finished, isBegun(lesson)), el('small', {class: 'number'}, lesson.number),
    el('span', {class: 'spacer'}, lesson.title,
      isBegun(lesson) && !lesson.finished && el('small', {class: 'left'}, `Left: ${whatIsLeft(lesson)}`)),
    total > 0 &&
      el('small', {title: `${passedIn(lesson)} of ${total} exercises passed`}, `${passedIn(lesson)}/${total}`)));
}

// `row` makes a lesson's item.
export function weekCards(lessons, subjects, row) {
  const card = (week, subject = subjects?.[week]) => el('section', {class: 'card week'},
    el('header', {}, subject && week !== NO_WEEK && el('div', {class: 'eyebrow'}, `Week ${week}`),
      el('h2', {}, subject ?? `Week ${week}`)),
    el('ol', {}, lessons.filter((lesson) => lesson.week === week).map(row)));
  return el('div', {class: 'weeks'}, [...new Set(lessons.map(({week}) => week))].map((week) => card(week)));
}

export const heroText = () => [el('h1', {}, 'See how a tensor compiler works'),
  el('p', {}, 'From integers that wrap to tiled GPU kernels, for anyone who knows a little C. ',
    'Change any example, step through it, and have your exercises graded as you go.')];

const meter = (label, value, max) => el('label', {}, el('span', {}, label),
  el('strong', {}, `${value} of ${max}`), el('progress', {value, max: max || 1}));

export async function homePage() {
  const {lessons, subjects, workspace} = await loadCourse();
  const exercises = lessons.flatMap((lesson) => lesson.exercises);
  const unfinished = lessons.filter(({finished}) => !finished);
  const open = unfinished.filter((lesson) => !isDoneHere(lesson));
  const next = open.find(isBegun) ?? open[0];
  return {title: 'Course', element: el('div', {class: 'page'},
    el('div', {class: 'hero'},
      el('div', {},
        heroText(),
        el('div', {class: 'toolbar'},
          next && el('a', {class: 'button primary large', href: `#/lesson/${next.id}`},
            `${lessons.some(isBegun) ? 'Continue' : 'Start'} with lesson ${next.number}`, icon('right')),
          el('a', {class: 'button large', href: '#/playground'}, icon('code'), 'Open the playground'))),
      el('section', {class: 'card tally', 'aria-label': 'Your progress'},
        el('div', {class: 'eyebrow'}, unfinished.length > 0 ? 'Your progress' : 'You have finished the course'),
        meter('Lessons finished', lessons.length - unfinished.length, lessons.length),
        meter('Exercises passed', passedIn({exercises}), exercises.length),
        whereWorkIs(workspace))),
    weekCards(lessons, subjects, (lesson) => lessonRow(lesson, lesson === next)))};
}
