// Has the service worker keep the whole site, and offers a newer one when that has arrived.

import {button, el, show} from './dom.js';
import {announce} from './news.js';
import {refusal} from './store.js';
import {routeTable} from './workers.js';

// A sentence that says whether the site works offline.
export const offlineState = el('span', {id: 'offline'});

let isInUse = false;
for (const name of ['pointerdown', 'keydown', 'wheel']) addEventListener(name, () => { isInUse = true; }, true);

// A reader who has only just come, perhaps by a link to new homework, gets it at once.
function offerUpdate(worker) {
  const takeOver = () => worker.postMessage('take over');
  if (isInUse) announce('info', 'This site has a newer version. ', button('Load it', takeOver));
  else takeOver();
}

async function keepSite() {
  await routeTable();  // which comes first on a slow line
  const {serviceWorker} = navigator;
  const registration = await serviceWorker.register('service_worker.js', {updateViaCache: 'none'});
  const installed = new Set();  // which become redundant only by being replaced
  const watch = ({target} = {}) => {
    if (registration.active) show(offlineState, 'The site now works offline too.');
    if (registration.active && registration.waiting) offerUpdate(registration.waiting);
    registration.installing?.addEventListener('statechange', watch);
    if (target?.state === 'installed') installed.add(target);
    if (target?.state !== 'redundant' || installed.has(target)) return;
    announce('warn', registration.active ? 'This site has a newer version, but not all of it has arrived. '
      : 'The site could not be kept for use offline. ', 'Reload the page later.');
  };
  registration.addEventListener('updatefound', watch);
  watch();

  // A tab must not mix the files of two versions. Its text is safe in drafts, unless storage is refused, or has
  // been cleared, which leaves no controller.
  let version = serviceWorker.controller;
  serviceWorker.addEventListener('controllerchange', () => {
    if (version && serviceWorker.controller && !refusal()) location.reload();
    version = serviceWorker.controller;
  });
}

keepSite().catch(() => show(offlineState, isSecureContext ? 'This browser does not keep the site for use offline.'
  : 'The site would work offline at an https address.'));
