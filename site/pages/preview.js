// The course's list and a lesson's text, for reading while the compiler loads. uirc site has prepared them.

import {el, icon} from './dom.js';
import {heroText, weekCards} from './home.js';
import {lessonHeader} from './lesson.js';
import {listing, prose} from './markup.js';

const loadingLine = (what) => el('p', {class: 'muted', role: 'status'}, `Loading the compiler, for ${what}…`);

async function prepared(name) {
  const response = await fetch(`previews/${name}.json`);
  return response.json();
}

async function homePreview() {
  const {lessons, subjects} = await prepared('course');
  const row = ({id, number, title}) => el('li', {}, el('a', {href: `#/lesson/${id}`},
    el('small', {class: 'number'}, number), el('span', {class: 'spacer'}, title)));
  return {title: 'Course', element: el('div', {class: 'page'},
    el('div', {class: 'hero'}, el('div', {}, heroText()),
      el('div', {class: 'card tally'}, loadingLine('your progress'))),
    weekCards(lessons, subjects, row))};
}

// The article has one child for each part, as the real one does.
async function lessonPreview(name) {
  const {lessons} = await prepared('course');
  const {id} = lessons.find(({id, number}) => id === name || number === Number(name));
  const lesson = await prepared(`lessons/${id}`);
  const parts = lesson.parts.map((part) =>
    part.kind === 'block' ? listing(part) : prose(part.html ?? `<p>${part.ask}`));
  return {title: lesson.title, element: el('div', {class: 'page lesson'},
    el('nav', {class: 'contents', 'aria-label': 'This lesson'}, el('a', {href: '#/'}, icon('left'), 'All lessons')),
    el('article', {}, lessonHeader(lesson, loadingLine('the examples and exercises')), parts))};
}

export function preview([page, name]) {
  if (page === '') return homePreview();
  if (page === 'lesson') return lessonPreview(name);
  return {title: 'Loading', element: el('div', {class: 'page empty'}, loadingLine('this page'))};
}
