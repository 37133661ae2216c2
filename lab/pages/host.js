// What the pages say and do only when uirc serve is behind them. The site has another file in this one's place.

import {el} from './dom.js';

// A page to show until the real one is ready, given the parts of its address; or null.
export const preview = async () => null;

// For the home page.
export const whereWorkIs = (workspace) =>
  el('small', {}, 'Shared with ', el('code', {}, 'uirc learn'), ', in ', el('code', {}, workspace));

// For the top of a lesson.
export const whereFilesAre = (lesson) => lesson.parts.some(({file}) => file) &&
  el('p', {class: 'muted'}, 'Its files are in ', el('code', {}, lesson.folder), '. Run its commands there.');

// For its foot.
export const handInButton = () => null;

// For something that needs a C compiler.
export const compilerNotice = () => null;

// The ids of those that can be answered here, but not graded.
export const ungradedExercises = async () => [];
