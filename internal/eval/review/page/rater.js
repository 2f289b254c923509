// Who is rating. Each tab has its own rater for each folder, and a new tab has none.

import {ask, Refusal} from './api.js';
import {adoptNameless} from './desk.js';
import {$, busy, element} from './dom.js';
import {page} from './state.js';

const storageKey = () => `rater ${page.session.store}`;

async function signIn(who) {
  page.session = await ask('session', who);
  page.rater = page.session.rater;
  sessionStorage.setItem(storageKey(), JSON.stringify(page.rater));
  adoptNameless();
  $('rater').textContent = page.rater.rater + (page.rater.model ? ' (model)' : '');
}

// resume signs this tab's rater in again, unless a rater of the other kind has taken the name since.
export async function resume() {
  const remembered = JSON.parse(sessionStorage.getItem(storageKey()));
  try {
    if (remembered) await signIn(remembered);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

// askWho resolves to whether a name was given.
export function askWho() {
  const dialog = $('who');
  if (dialog.open) return Promise.resolve(false);
  $('raters').replaceChildren(...(page.session.raters ?? []).map(known => element('option', known.rater)));
  $('refusal').textContent = '';
  dialog.showModal();
  dialog.querySelector('input').select();
  return new Promise(resolve => {
    dialog.onclose = () => resolve(false);
    dialog.onsubmit = async event => {
      event.preventDefault();
      const {name, model} = event.target.elements;
      try {
        await busy(signIn({rater: name.value, model: model.checked}));
        dialog.close();
        resolve(true);
      } catch (error) {
        $('refusal').textContent = error.message || 'flawgraft review does not answer.';
      }
    };
  });
}
