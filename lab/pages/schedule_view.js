// The schedule view: one program under two schedules, side by side. Each change asks the server for both
// schedules' films and costs, and then has it compile them and race them.

import {ask, onReconnect} from './connection.js';
import {counted, el, notice, sentence, show, useStyles} from './dom.js';
import {Editor} from './editor.js';
import {Fields} from './fields.js';
import {compilerNotice} from './host.js';
import {filmKey} from './schedule_film.js';
import {PhotographPanel} from './schedule_photograph.js';
import {Player} from './schedule_player.js';
import {GENERAL_SCHEDULES, PRESETS} from './schedule_presets.js';
import {Side} from './schedule_side.js';
import {recall, remember} from './storage.js';
import {Work} from './work.js';

const OWN = 'own';
const TYPING_PAUSE = 500;  // milliseconds
const FEWEST_RUNS = 5;  // that say something of how a time varies

const eyebrow = (text) => el('span', {class: 'eyebrow'}, text);

const sizesText = (sizes) => Object.entries(sizes).map((pair) => pair.join('=')).join(' ');

function sizesFrom(text) {
  return Object.fromEntries(text.split(/[\s,]+/).filter(Boolean).map((word) => {
    const [, name, value] = word.match(/^%?(\w+)=(\d+)$/) ?? [];
    if (!name) throw new Error(`'${word}' is not a size; write sizes as in h=16 w=24`);
    return [name, Number(value)];
  }));
}

const problemList = (place, diagnostics) => diagnostics.map(({line, message, notes}) =>
  notice('bad', `${place}, line ${line}: ${message}`, notes.map((note) => el('div', {class: 'muted'}, note))));

function comparisonText(times) {
  if (times.some(({runs}) => runs < FEWEST_RUNS)) return 'Too few runs to name a winner; try smaller sizes.';
  const [a, b] = times.map((time) => time.median_ms);
  const ratio = Math.max(a / b, b / a);
  if (ratio < 1.05) return 'Too close to call.';
  if (times.some(({spread}) => spread > ratio - 1)) return 'The times vary by more than they differ.';
  return `${a < b ? 'A' : 'B'} is ${ratio.toFixed(2)} times as fast.`;
}

// What the user has typed for one program: its sizes, a schedule for each side, and for their own its text.
async function openComparison(id, page) {
  const place = (file) => ({comparison: id, file});
  const sizes = await Fields.open(place('sizes.json'), page,
    {sizes: {animated: PRESETS[id]?.small ?? '', measured: ''}});
  const sides = await Promise.all(['a.sched', 'b.sched'].map((file) => Work.open(place(file), page)));
  const program = id === OWN ? await Work.open(place('program.uir'), page) : null;
  const works = [sizes.work, ...sides, program].filter(Boolean);
  return {id, sizes, sides, program, works};
}

export class ScheduleView {
  // All the files are loaded at once, so that whatever is typed has its place even if the server stops.
  static async open(page) {
    useStyles('schedule_view.css');
    const comparisons = await Promise.all([...Object.keys(PRESETS), OWN].map((id) => openComparison(id, page)));
    return new ScheduleView(new Map(comparisons.map((comparison) => [comparison.id, comparison])), page);
  }

  constructor(comparisons, page) {
    this.comparisons = comparisons;
    this.own = comparisons.get(OWN);
    this.element = el('div', {class: 'schedule-view'});
    this.chooser = el('select', {onchange: () => this.choose(this.chooser.value)},
      [...comparisons.keys()].map((value) => el('option', {value}, PRESETS[value]?.title ?? 'Your own program')));
    this.sizeLabels = [el('label'), el('label')];
    this.program = new Editor({language: 'uir', label: 'The program', onChange: () => this.typed()});
    this.trouble = el('div', {class: 'schedule-problems'});
    this.problems = el('div', {class: 'schedule-problems schedule-errors', role: 'status'});
    this.verdict = el('div', {class: 'race-outcome', role: 'status'});
    this.sides = ['A', 'B'].map((letter) => new Side(letter, (chosen) => this.changed(chosen)));
    this.player = new Player();
    this.photograph = new PhotographPanel(this.element, () => this.refresh(false));

    for (const comparison of comparisons.values()) {
      comparison.works.forEach((work) => work.watch(() => this.follow(comparison, work)));
    }
    onReconnect(() => this.refresh(false), page);

    show(this.element,
      el('header', {},
        el('div', {}, el('h1', {tabindex: -1}, 'Schedules'),
          el('p', {class: 'muted'}, 'The same result, in two orders. Watch what each keeps and what it repeats.')),
        el('label', {}, eyebrow('Program'), this.chooser), this.sizeLabels),
      this.trouble,
      el('div', {class: 'card controls'}, this.player.element, filmKey()),
      el('div', {class: 'pair sides'}, this.sides.map((side) => side.element)),
      this.verdict,
      el('div', {class: 'pair'},
        el('section', {class: 'card program'}, el('div', {class: 'card-head'}, el('h2', {}, 'Program'),
          el('span', {class: 'muted'}, 'Change it, or paste your own.'), this.own.program.state),
        this.program.element, this.own.program.trouble),
        this.photograph.element),
      this.problems);
  }

  start() {
    const id = recall('comparison');
    this.choose(this.comparisons.has(id) ? id : this.chooser.value);
  }

  // Brings back what was last done with the program. The user's own begins as a copy of the one that is shown.
  choose(id) {
    const preset = PRESETS[id];
    const comparison = this.comparisons.get(id);
    const chosen = recall(`comparison:${id}`) ?? preset?.first ?? Object.keys(GENERAL_SCHEDULES);
    if (comparison.program?.text === '') comparison.program.edit(this.program.text);
    this.showProgram(preset?.source ?? comparison.program.text);
    this.sides.forEach((side, k) =>
      side.offer({...preset?.schedules, ...GENERAL_SCHEDULES}, comparison.sides[k], chosen[k]));
    this.enter(comparison);
    this.changed(true);
  }

  showProgram(text) {
    this.program.load(text);
    this.program.forgetHistory();  // or Undo would write one program over another
  }

  enter(comparison) {
    this.current = comparison;
    this.chooser.value = comparison.id;
    this.own.program.state.hidden = comparison !== this.own;
    [this.small, this.real] = ['animated', 'measured'].map((name) => comparison.sizes.input('sizes', name));
    show(this.sizeLabels[0], eyebrow('Animated at'), this.small);
    show(this.sizeLabels[1], eyebrow('Measured at'), this.real);
    // A file of another program may be waiting for a choice.
    const others = [...this.comparisons.values()].filter((other) => other !== comparison).flatMap(({works}) => works);
    others.forEach((work) => show(work.note));
    show(this.trouble, [comparison.sizes.work, ...others].filter((work) => work !== this.own.program)
      .map((work) => work.trouble));
  }

  // A change to a ready-made program makes it the user's own, with its sizes and its schedules.
  typed() {
    const {current, own} = this;
    if (current === own) {
      own.program.edit(this.program.text);
      return;
    }
    own.program.replace(this.program.text);
    own.sizes.work.replace(current.sizes.work.text);
    this.sides.forEach((side, k) => side.moveTo(GENERAL_SCHEDULES, own.sides[k]));
    this.enter(own);
    this.changed(false);
  }

  // Whatever changes a file of the current program shows, be it typing, another tab or a choice of versions.
  follow(comparison, work) {
    if (comparison !== this.current) return;
    if (work === comparison.program && work.text !== this.program.text) this.showProgram(work.text);
    this.sides.find((side) => side.work === work)?.follow();
    this.changed(false);
  }

  // A choice from a list takes effect at once, and plays. Typing waits for a pause.
  changed(chosen) {
    remember('comparison', this.current.id);
    remember(`comparison:${this.current.id}`, this.sides.map((side) => side.chosen));
    this.requests?.abort();
    clearTimeout(this.timer);
    this.element.setAttribute('aria-busy', 'true');
    this.timer = setTimeout(() => this.refresh(chosen), chosen ? 0 : TYPING_PAUSE);
  }

  async refresh(play) {
    this.requests?.abort();
    const {signal} = this.requests = new AbortController();
    this.element.setAttribute('aria-busy', 'true');
    this.steadily(() => {
      show(this.verdict);
      this.photograph.showNote('info', 'Running…');
    });
    let failure = null;
    let answers = [null, null];
    try {
      answers = await this.describe(signal);
    } catch (error) {
      failure = error;
    }
    if (signal.aborted) return;
    this.steadily(() => this.showAnswers(answers, failure));
    if (play) this.player.start();
    await this.race(answers, signal);
    if (!signal.aborted) this.element.setAttribute('aria-busy', 'false');
  }

  // Changes the page, and keeps the line that is being typed where it is on the screen, and clear of the errors.
  steadily(change) {
    const editor = [this.program, ...this.sides.map((side) => side.editor)].find(({hasFocus}) => hasFocus);
    const place = () => editor?.view.cursorCoords(null, 'window').bottom;
    const before = place();
    change();
    if (!(before > 0 && before <= innerHeight)) return;
    scrollBy(0, place() - Math.min(before, innerHeight - this.problems.offsetHeight));
  }

  describe(signal) {
    const request = {source: this.program.text, sizes: sizesFrom(this.real.value),
      small_sizes: sizesFrom(this.small.value), photograph_size: this.photograph.size};
    return Promise.all(this.sides.map((side) => ask('schedule', {...request, schedule: side.text}, {signal})));
  }

  showAnswers(answers, failure) {
    const errors = failure?.diagnostics?.filter(({severity}) => severity === 'error') ?? [];
    this.program.showDiagnostics(errors);
    const sizes = sizesText(answers[0]?.sizes ?? {});
    const at = this.photograph.size && sizes ? ` at ${sizes}` : '';  // which need not be those that were typed
    show(this.problems,
      errors.length > 0 ? problemList('The program', errors) : failure && notice('bad', sentence(failure.message)),
      this.sides.map(({letter}, k) => problemList(`Schedule ${letter}${at}`, answers[k]?.diagnostics ?? [])));
    this.sides.forEach((side, k) => side.showAnswer(answers[k], errors.length > 0));
    this.player.load(this.sides.map((side) => side.film).filter(Boolean));
    this.real.placeholder = sizes;
    this.small.placeholder = sizesText(answers.find((answer) => answer?.small_sizes)?.small_sizes ?? {});
  }

  async race(answers, signal) {
    const runners = this.sides.filter((side) => side.isSound);
    if (runners.length === 0) {
      this.photograph.showNote('warn', 'There is nothing to run yet.');
      return;
    }
    const [{sizes, takes_photograph: takesPhotograph}] = answers;
    if (!takesPhotograph) this.photograph.showNote('info', 'This program has no input of an image\'s shape.');
    const request = {source: this.program.text, sizes,
      photograph: takesPhotograph ? this.photograph.base64 : undefined};
    try {
      const race = await ask('race', {...request, schedules: runners.map((side) => side.text)}, {signal});
      this.steadily(() => this.showRace(race, runners));
    } catch (error) {
      if (signal.aborted) return;
      const reason = sentence(error.diagnostics?.[0]?.message ?? error.message);
      this.steadily(() => {
        runners.forEach((side) => side.showTime('–', 'not measured'));
        show(this.verdict, compilerNotice('Timing') ?? notice('warn', `The schedules were not timed. ${reason}`));
      });
      if (request.photograph) await this.interpret(request, signal);
    }
  }

  // Without compiled code the photograph still has a result, which no schedule changes.
  async interpret(request, signal) {
    try {
      const {picture} = await ask('picture', {...request, photograph: this.photograph.smallBase64}, {signal});
      this.steadily(() => this.photograph.showResult(picture, 'The interpreter\'s result, on a small copy'));
    } catch (error) {
      if (!signal.aborted) this.steadily(() => this.photograph.showNote('warn', sentence(error.message)));
    }
  }

  showRace({times, same, sizes, cpu, notes, picture, no_picture: noPicture}, runners) {
    times.forEach(({median_ms: median, spread, runs}, k) => runners[k].showTime(`${Number(median.toPrecision(3))} ms`,
      runs < FEWEST_RUNS ? `from only ${counted(runs, 'run')}` : `median, ${Math.round(spread * 100)}% spread`));
    const words = [`Compiled C, ${sizesText(sizes) ? `at ${sizesText(sizes)}, ` : ''}on ${cpu}.`, ...new Set(notes)];
    if (times.length === 2) {
      words.unshift(comparisonText(times),
        same ? 'The results agree in every bit.' : 'The results differ, which is a fault in uirc.');
    }
    show(this.verdict, notice(same ? 'info' : 'bad', words.join(' ')));
    if (picture) this.photograph.showResult(picture);
    if (noPicture) this.photograph.showNote('warn', `The result cannot be shown: ${noPicture}.`);
  }
}
