// The Share button, and the panel in which it shows the link that it has made.

import {button, dismissible, el, sentence, show, showAwaited} from './dom.js';
import {makeLink} from './link.js';

const LONG_LINK = 2000;

// The browser may refuse, and pages that come over plain HTTP have no clipboard.
const copy = (text) => navigator.clipboard?.writeText(text).then(() => true, () => false);

function linkNotice(link, isCopied, field) {
  const isLong = link.length > LONG_LINK;
  const isLocal = ['127.0.0.1', 'localhost'].includes(location.hostname);
  return dismissible(isLong ? 'warn' : 'good', el('strong', {}, isCopied ? 'Link copied. ' : 'Copy this link. '),
    'Later edits do not change it. ',
    isLong && `It has ${link.length} characters, and mail and chat programs may cut one of over ${LONG_LINK}. `,
    isLocal && 'Its address is this computer\'s: elsewhere, put the part from # after another lab\'s address.',
    field);
}

// `contents` gives a promise of the link's fields.
export function sharing(contents, buttonOptions) {
  const panel = el('div', {class: 'shared', role: 'status'});

  async function share() {
    try {
      const link = await makeLink(await contents());
      const field = el('input', {type: 'text', class: 'mono', readonly: true, value: link, 'aria-label': 'Link',
        onfocus: () => field.select()});
      showAwaited(panel, linkNotice(link, await copy(link), field));
      field.focus();
    } catch (error) {
      show(panel, dismissible('bad', sentence(error.message)));
    }
  }

  return {panel, control: button('Share', share, {symbol: 'link', ...buttonOptions})};
}
