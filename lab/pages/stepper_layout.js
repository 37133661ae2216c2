// What the stepper says of a sparse buffer's tree, and of a word's fields.

import {el} from './dom.js';
import {coordinatesOf, counted, numberText} from './stepper_text.js';

// The origin of the block that holds an element.
const originText = (buffer, position, block) =>
  `[${coordinatesOf(buffer.shape, position).map((at, axis) => at - at % block[axis]).join(', ')}]`;

// The active nodes of each level at a step, from the top.
export class Tree {
  constructor(buffer, step) {
    const leaves = new Set();
    for (const [at, first, isActive] of buffer.leaf_changes) {
      if (at <= step) leaves[isActive ? 'add' : 'delete'](first);
    }
    this.buffer = buffer;
    this.levels = buffer.blocks.map((block) => new Set([...leaves].map((first) => originText(buffer, first, block))));
  }

  isActive(position) {
    return this.levels.at(-1).has(originText(this.buffer, position, this.buffer.blocks.at(-1)));
  }

  summary() {
    const {size} = this.levels.at(-1);
    const nodes = this.levels.slice(0, -1).map((level) => counted(level.size, 'node'));
    return `${[...nodes, size === 1 ? '1 leaf' : `${size} leaves`].join(' › ')} active`;
  }

  // The way from the root to an element.
  pathTo(position) {
    const {buffer, levels} = this;
    return ['root', ...buffer.blocks.map((block, level) => {
      const origin = originText(buffer, position, block);
      const kind = level + 1 < levels.length ? 'node' : 'leaf';
      return `${kind} at ${origin}${levels[level].has(origin) ? '' : ' (not active)'}`;
    })].join(' › ');
  }
}

// A box for each field of a word, with its bits and its value, the highest first.
export function fieldBoxes(buffer, word) {
  const parts = buffer.fields.flatMap((field) => field.starts.map((start, k) => ({...field, start, k})));
  return parts.sort((a, b) => b.start - a.start).map(({name, starts, k, start, bits, signed, scale, dtype}) => {
    const raw = BigInt.asUintN(bits, BigInt(word) >> BigInt(start));
    const whole = signed ? BigInt.asIntN(bits, raw) : raw;
    const round = dtype === 'f64' ? Number : Math.fround;
    const value = scale === null ? whole : round(round(Number(whole)) * scale);
    return el('span', {class: 'stepper-field mono'},
      el('b', {}, raw.toString(2).padStart(bits, '0')),
      `${name}${starts.length > 1 ? `[${k}]` : ''} = ${numberText(dtype, value)}`);
  });
}
