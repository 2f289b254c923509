// Starts the review page, and keeps it in touch with the server. state.js says where each piece of state lives.

import {ask, Restarted} from './api.js';
import {$, all, busy, faultOf, pause, setFault} from './dom.js';
import './keys.js';
import {catchUp, load, refresh} from './load.js';
import {isWriting, resumeNote} from './note.js';
import {resume} from './rater.js';
import {saveNotes, settleDoubts} from './saving.js';
import {isGiven, page} from './state.js';
import {ignoreTyping} from './stray.js';
import {currentView} from './view.js';

// In milliseconds: the time between pulses, that while the samples are still being read, and the wait for a reply.
const pulsePeriod = 1000;
const readingPeriod = 250;
const patience = 5000;

let started = false;
// revision is that of the labels on the screen.
let revision;

function showSession({folder, blind, task, question, caveat}) {
  document.title = [folder, 'flawgraft review'].filter(Boolean).join(' · ');
  document.body.classList.toggle('blind', blind);
  $('folder').textContent = folder;
  $('blind').hidden = !blind;
  for (const part of all('[data-open]')) part.hidden = blind;
  for (const part of all('[data-task]')) part.hidden = part.dataset.task !== task;
  for (const part of all('.question')) part.textContent = question;
  $('caveat').textContent = caveat;
  $('notice').textContent = [sessionStorage.notice, caveat].filter(Boolean).join(' ');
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
  await settleDoubts();
  await saveNotes();
  await catchUp();
  if (latest !== revision && !document.hidden && await refresh()) revision = latest;
}

// followRestart reloads the page for the server's new study, once that neither cuts a note short nor unblinds a rater.
function followRestart({isBlind}) {
  const isFinished = page.list?.rows.every(row => isGiven(row.answer));
  $('notice').textContent = '';
  if (page.rater && page.session.blind && !isBlind && !isFinished) {
    setFault('connection', 'The review was started again, and is no longer blind. This page goes on when the blind ' +
      'one is back. If you reload it to see the samples, your later answers will not count as blind.');
  } else if (isWriting()) {
    setFault('connection', 'The review was started again with other samples or options. This page will reload when ' +
      'you finish your note.');
  } else {
    sessionStorage.notice = 'The review was started again with other samples or options, so this page was reloaded. ' +
      faultOf('answer');
    location.reload();
  }
}

resumeNote(currentView().item);
// The rater did not ask for the reload, and may be typing for the page before it.
if (sessionStorage.notice && !isWriting()) ignoreTyping({quietly: true});
$('notice').onclick = () => { $('notice').textContent = ''; };

for (;;) {
  try {
    await pulse();
    setFault('pulse');
  } catch (error) {
    if (error instanceof Restarted) followRestart(error);
    else if (error.name !== 'AbortError') setFault('pulse', error.message);
  }
  await pause(page.list?.read < 1 ? readingPeriod : pulsePeriod);
}
