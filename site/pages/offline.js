// Has the service worker keep the whole site, and offers a newer one when that has arrived.

import {button, el, show} from './dom.js';
import {announce} from './news.js';
import {refusal} from './store.js';
import {routeTable} from './workers.js';

// A sentence that says whether the site works offline.
export const offlineState = el('span', {id: 'offline'});

function offerUpdate(worker) {
  announce('info', 'This site has a newer version. ', button('Load it', () => worker.postMessage('take over')));
}

async function keepSite() {
  await routeTable();  // which comes first on a slow line
  const {serviceWorker} = navigator;
  const registration = await serviceWorker.register('service_worker.js', {updateViaCache: 'none'});
  const watch = () => {
    if (registration.active) show(offlineState, 'The site now works offline too.');
    if (registration.active && registration.waiting) offerUpdate(registration.waiting);
    registration.installing?.addEventListener('statechange', watch);
  };
  registration.addEventListener('updatefound', watch);
  watch();

  // A tab must not mix the files of two versions. Its text is safe in drafts, unless storage is refused.
  let version = serviceWorker.controller;
  serviceWorker.addEventListener('controllerchange', () => {
    if (version && !refusal()) location.reload();
    version = serviceWorker.controller;
  });
}

keepSite().catch(() => show(offlineState, isSecureContext ? 'This browser does not keep the site for use offline.'
  : 'The site would work offline at an https address.'));
