// The schedule view: one program under two schedules, side by side. Each change asks the server for both
// schedules' films and costs, and then has it compile them and race them.

import {call} from './api.js';
import {el, notice, sentence, show, useStyles} from './dom.js';
import {Editor} from './editor.js';
import {filmKey} from './schedule_film.js';
import {PhotographPanel} from './schedule_photograph.js';
import {Player} from './schedule_player.js';
import {GENERAL_SCHEDULES, PRESETS} from './schedule_presets.js';
import {problemList, Side} from './schedule_side.js';

const OWN_PROGRAM = 'Your own program';
const STORAGE_KEY = 'uirc-schedules';
const TYPING_PAUSE = 500;  // milliseconds

const sizesText = (sizes) => Object.entries(sizes).map((pair) => pair.join('=')).join(' ');

function sizesFrom(text) {
  return Object.fromEntries(text.split(/[\s,]+/).filter(Boolean).map((word) => {
    const [, name, value] = word.match(/^%?(\w+)=(\d+)$/) ?? [];
    if (!name) throw new Error(`'${word}' is not a size; write sizes as in h=16 w=24`);
    return [name, Number(value)];
  }));
}

function recall() {
  try {
    const kept = JSON.parse(localStorage.getItem(STORAGE_KEY));
    if (kept?.version === 1) return kept;
  } catch {
    // With no storage, the view starts afresh each time.
  }
  return {version: 1, program: Object.keys(PRESETS)[0], work: {}};
}

class ScheduleView {
  constructor() {
    this.kept = recall();
    this.element = el('div', {class: 'schedule-view'});
    this.chooser = el('select', {onchange: () => this.open(this.chooser.value)},
      [...Object.keys(PRESETS), OWN_PROGRAM].map((name) => el('option', {}, name)));
    const sizeField = () => el('input', {type: 'text', spellcheck: 'false', oninput: () => this.changed(false)});
    this.small = sizeField();
    this.real = sizeField();
    this.program = new Editor({language: 'uir', label: 'The program', onChange: () => {
      if (this.chooser.value !== OWN_PROGRAM) this.sides.forEach((side) => side.keepOnly(GENERAL_SCHEDULES));
      this.chooser.value = OWN_PROGRAM;
      this.changed(false);
    }});
    this.problems = el('div', {class: 'schedule-problems', role: 'status'});
    this.verdict = el('div', {class: 'race-outcome', role: 'status'});
    this.sides = ['A', 'B'].map((letter) => new Side(letter, (chosen) => this.changed(chosen)));
    this.player = new Player();
    this.photograph = new PhotographPanel(this.element, () => this.refresh(false));

    const field = (label, control) => el('label', {}, el('span', {class: 'eyebrow'}, label), control);
    show(this.element,
      el('header', {},
        el('div', {}, el('h1', {tabindex: -1}, 'Schedules'),
          el('p', {class: 'muted'}, 'The same result, in two orders. Watch what each keeps and what it repeats.')),
        field('Program', this.chooser), field('Animated at', this.small), field('Measured at', this.real)),
      this.problems,
      el('div', {class: 'card controls'}, this.player.element, filmKey()),
      el('div', {class: 'pair sides'}, this.sides.map((side) => side.element)),
      this.verdict,
      el('div', {class: 'pair'},
        el('section', {class: 'card program'}, el('div', {class: 'card-head'}, el('h2', {}, 'Program'),
          el('span', {class: 'muted'}, 'Change it, or paste your own.')), this.program.element),
        this.photograph.element));
  }

  // Brings back what was last done with the program.
  open(name) {
    const preset = PRESETS[name];
    const work = this.kept.work[name] ?? {};
    this.chooser.value = preset ? name : OWN_PROGRAM;
    this.program.load(preset?.source ?? work.source ?? this.program.text);
    this.small.value = work.small ?? preset?.small ?? '';
    this.real.value = work.real ?? '';
    this.sides.forEach((side, k) => side.offer({...preset?.schedules, ...GENERAL_SCHEDULES},
      work.sides?.[k] ?? {chosen: (preset?.first ?? Object.keys(GENERAL_SCHEDULES))[k]}));
    this.changed(true);
  }

  remember() {
    const name = this.chooser.value;
    const work = {small: this.small.value, real: this.real.value, sides: this.sides.map((side) => side.state)};
    if (name === OWN_PROGRAM) work.source = this.program.text;
    this.kept = {version: 1, program: name, work: {...this.kept.work, [name]: work}};
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify(this.kept));
    } catch {
      // The work still lasts as long as the page.
    }
  }

  // A choice from a list takes effect at once, and plays. Typing waits for a pause.
  changed(chosen) {
    this.remember();
    this.requests?.abort();
    clearTimeout(this.timer);
    this.element.setAttribute('aria-busy', 'true');
    this.timer = setTimeout(() => this.refresh(chosen), chosen ? 0 : TYPING_PAUSE);
  }

  async refresh(play) {
    this.requests?.abort();
    const {signal} = this.requests = new AbortController();
    this.element.setAttribute('aria-busy', 'true');
    show(this.verdict);
    this.photograph.showNote('info', 'Running…');
    let failure = null;
    let answers = [null, null];
    try {
      answers = await this.describe(sizesFrom(this.real.value), signal);
    } catch (error) {
      failure = error;
    }
    if (signal.aborted) return;
    this.showAnswers(answers, failure);
    if (play) this.player.start();
    await this.race(answers, signal);
    if (!signal.aborted) this.element.setAttribute('aria-busy', 'false');
  }

  describe(sizes, signal) {
    const request = {source: this.program.text, sizes, small_sizes: sizesFrom(this.small.value)};
    return Promise.all(this.sides.map((side) => call('schedule', {...request, schedule: side.text}, {signal})));
  }

  showAnswers(answers, failure) {
    const errors = failure?.diagnostics?.filter(({severity}) => severity === 'error') ?? [];
    this.program.showDiagnostics(errors);
    show(this.problems, errors.length > 0 ? problemList(errors) : failure && notice('bad', sentence(failure.message)));
    this.sides.forEach((side, k) => side.showAnswer(answers[k]));
    this.player.load(this.sides.map((side) => side.film).filter(Boolean));
    const sound = answers.find((answer) => answer?.sizes);
    this.real.placeholder = sizesText(sound?.sizes ?? {});
    this.small.placeholder = sizesText(sound?.small_sizes ?? {});
  }

  async race(answers, signal) {
    const runners = this.sides.filter((side) => side.isSound);
    if (runners.length === 0) {
      this.photograph.showNote('warn', 'There is nothing to run yet.');
      return;
    }
    const {sizes} = answers[this.sides.indexOf(runners[0])];
    try {
      const race = await call('race', {source: this.program.text, sizes, photograph: this.photograph.base64,
        schedules: runners.map((side) => side.text)}, {signal});
      // A photograph sets the sizes, and the costs must be those of what was timed.
      if (sizesText(race.sizes) !== sizesText(sizes)) this.showAnswers(await this.describe(race.sizes, signal));
      this.showRace(race, runners);
    } catch (error) {
      if (signal.aborted) return;
      const reason = sentence(error.diagnostics?.[0]?.message ?? error.message);
      runners.forEach((side) => side.showTime('–', 'not measured'));
      show(this.verdict, notice('warn', `The schedules were not timed. ${reason}`));
      this.photograph.showNote('warn', reason);
    }
  }

  showRace({times, same, sizes, cpu, notes, picture, no_picture: noPicture}, runners) {
    times.forEach(({median_ms: median, spread}, k) =>
      runners[k].showTime(`${Number(median.toPrecision(3))} ms`, `median, ${Math.round(spread * 100)}% spread`));
    const words = [`Compiled C, ${sizesText(sizes) ? `at ${sizesText(sizes)}, ` : ''}on ${cpu}.`, ...new Set(notes)];
    if (times.length === 2) {
      const [a, b] = times.map((time) => time.median_ms);
      const ratio = Math.max(a / b, b / a);
      const isNoisy = times.some(({spread}) => spread > ratio - 1);
      words.unshift(ratio < 1.05 ? 'Too close to call.' : isNoisy ? 'The times vary by more than they differ.'
        : `${a < b ? 'A' : 'B'} is ${ratio.toFixed(2)} times as fast.`,
        same ? 'The results agree in every bit.' : 'The results differ, which is a fault in uirc.');
    }
    show(this.verdict, notice(same ? 'info' : 'bad', words.join(' ')));
    if (picture) this.photograph.showResult(picture);
    if (noPicture) this.photograph.showNote('warn', `The result cannot be shown: ${noPicture}.`);
  }
}

export function openScheduleView(hostElement) {
  useStyles('schedule_view.css');
  const view = new ScheduleView();
  show(hostElement, view.element);
  view.open(view.kept.program);
}
