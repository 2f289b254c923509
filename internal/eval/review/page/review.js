// Starts the review page, and keeps it in touch with the server. state.js says where each piece of state lives.

import {saveNotes} from './answers.js';
import {ask} from './api.js';
import {showChoices} from './controls.js';
import {$, all, busy, pause, setFault} from './dom.js';
import {catchUp, load, refresh} from './load.js';
import {resume} from './rater.js';
import {page} from './state.js';

// In milliseconds: the time between pulses, that while the samples are still being read, and the wait for a reply.
const pulsePeriod = 1000;
const readingPeriod = 250;
const patience = 5000;

let started = false;
let choices = null;
// revision is that of the labels on the screen.
let revision;

function showSession({folder, blind, task, question}) {
  document.title = [folder, 'flawgraft review'].filter(Boolean).join(' · ');
  document.body.classList.toggle('blind', blind);
  $('folder').textContent = folder;
  $('blind').hidden = !blind;
  for (const part of all('[data-open]')) part.hidden = blind;
  for (const part of all('[data-task]')) part.hidden = part.dataset.task !== task;
  for (const part of all('.question')) part.textContent = question;
  $('notice').textContent = sessionStorage.notice ?? '';
  delete sessionStorage.notice;
}

async function start() {
  page.session = await ask('session');
  await resume();
  showSession(page.session);
  addEventListener('hashchange', () => load());
  started = true;
  load();
}

// pulse is how the page learns that the server is back, that it serves another study, or that there are new labels.
async function pulse() {
  if (!started) await busy(start());
  const latest = (await ask('pulse', {}, AbortSignal.timeout(patience))).revision;
  if (!page.session.blind) choices ??= ask('choices').then(showChoices, () => { choices = null; });
  await saveNotes();
  await catchUp();
  if (latest !== revision && !document.hidden && await refresh()) revision = latest;
}

$('notice').onclick = () => { $('notice').textContent = ''; };

for (;;) {
  try {
    await pulse();
    setFault('pulse');
  } catch (error) {
    if (error.name !== 'AbortError') setFault('pulse', error.message);
  }
  await pause(page.list?.read < 1 ? readingPeriod : pulsePeriod);
}
