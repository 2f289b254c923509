// Who is rating. Each tab has its own rater for each folder, and a new tab has none.

import {ask, inTurn, Refusal, Restarted} from './api.js';
import {$, busy, element} from './dom.js';
import {takeUpDrafts} from './drafts.js';
import {page} from './state.js';

const storageKey = () => `rater ${page.session.store}`;

// signIn sends the event raterchange if it replaces another rater, of whom nothing is then to stay on the page.
async function signIn(who) {
  page.session = await ask('session', who);
  const before = page.rater;
  page.rater = page.session.rater;
  sessionStorage.setItem(storageKey(), JSON.stringify(page.rater));
  takeUpDrafts();
  $('rater').textContent = page.rater.rater + (page.rater.model ? ' (model)' : '');
  if (before && before.rater !== page.rater.rater) dispatchEvent(new Event('raterchange'));
}

// resume signs this tab's rater in again, unless a rater of the other kind has taken the name since.
export async function resume() {
  const remembered = JSON.parse(sessionStorage.getItem(storageKey()));
  try {
    if (remembered) await signIn(remembered);
  } catch (error) {
    if (!(error instanceof Refusal) || error instanceof Restarted) throw error;
  }
  if (!page.rater) takeUpDrafts();
}

// askWho resolves to whether a name was given.
export function askWho() {
  const dialog = $('who');
  if (dialog.open) return Promise.resolve(false);
  $('raters').replaceChildren(...(page.session.raters ?? []).map(known => element('option', known.rater)));
  $('refusal').textContent = '';
  dialog.querySelector('form').reset();
  dialog.showModal();
  return new Promise(resolve => {
    dialog.onclose = () => resolve(false);
    dialog.onsubmit = async event => {
      event.preventDefault();
      const {name, model} = event.target.elements;
      try {
        const who = {rater: name.value, model: model.checked};
        await busy(inTurn(() => signIn(who)));
        dialog.close();
        resolve(true);
      } catch (error) {
        $('refusal').textContent = error.message || 'flawgraft review does not answer.';
      }
    };
  });
}
