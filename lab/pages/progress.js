// How far one has come with each lesson.

import {ask} from './connection.js';
import {counted} from './dom.js';
import {ungradedExercises} from './host.js';
import {keysFrom, remember} from './storage.js';

const readKey = (workspace, id = '') => `read:${workspace}:${id}`;

// The browser holds the mark until `loadCourse` has delivered it, so it outlasts a server that is down.
export const markRead = (workspace, id) => remember(readKey(workspace, id), true);

// Gives the answer of the route `course`, in which each lesson also has its `answered`, and each exercise `isUngraded`.
export async function loadCourse() {
  let course = await ask('course');
  const start = readKey(course.workspace);
  const marks = keysFrom(start);
  for (const key of marks) {
    await ask('mark_read', {lesson: key.slice(start.length)}).then(() => remember(key, null), () => {});
  }
  if (marks.length > 0) course = await ask('course');
  const ungraded = await ungradedExercises();
  for (const lesson of course.lessons) {
    lesson.answered = course.answered[lesson.id];
    for (const exercise of lesson.exercises) exercise.isUngraded = !exercise.passed && ungraded.includes(exercise.id);
  }
  return course;
}

export const passedIn = ({exercises}) => exercises.filter(({passed}) => passed).length;

export const isBegun = (lesson) => lesson.read || passedIn(lesson) > 0 || lesson.answered.includes(true);

// It is finished, or waits only for exercises that cannot be graded here.
export const isDoneHere = ({read, answered, exercises}) =>
  read && !answered.includes(false) && exercises.every(({passed, isUngraded}) => passed || isUngraded);

// In a few words, as in "the reading, 1 question".
export function whatIsLeft(lesson) {
  const questions = lesson.answered.filter((isAnswered) => !isAnswered).length;
  const exercises = lesson.exercises.length - passedIn(lesson);
  const ungraded = lesson.exercises.filter(({isUngraded}) => isUngraded).length;
  return [!lesson.read && 'the reading', questions > 0 && counted(questions, 'question'),
    exercises > 0 && counted(exercises, 'exercise')].filter(Boolean).join(', ') +
    (ungraded > 0 ? ` (${ungraded} not graded here)` : '');
}
