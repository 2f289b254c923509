// Saving. A request holds only what the rater changed, and the server keeps the rest of the answer.

import {Refusal, send} from './api.js';
import {drafts, sawOthers} from './desk.js';
import {$, all, busy, pause, setFault, setStatus} from './dom.js';
import {showAnswer} from './item.js';
import {indexIn, nextOpen} from './list.js';
import {changeRater, go, step} from './load.js';
import {choiceOf, inWords, page, raterName} from './state.js';
import {currentView, viewOf} from './view.js';

// glance is the milliseconds for which an item takes no answer after the last answer brought it up. A key or a click
// that soon was meant for the item before.
const glance = 250;

let lastSave = Promise.resolve();
let answering = false;
// undoable has {rater, view, title, before} for each answer given in this tab.
let undoable = [];
// refusedNotes are kept, but not sent again unasked.
const refusedNotes = new Set();

// save sends a choice, if any, with the item's unsaved note, if any. Saves go one at a time, in order.
function save(item, choice) {
  const {rater} = page;
  const saving = lastSave.then(async () => {
    const draft = drafts(rater.rater).get(item);
    if (!choice && draft === null) return null;
    const note = draft?.trim();
    const saved = await send('labels', {...rater, item, ...choice, note, saw_others: sawOthers(item, rater.rater)});
    if (drafts(rater.rater).get(item) === draft) drafts(rater.rater).delete(item);
    page.turn++;
    if (rater.rater === raterName()) showAnswer(item, saved);
    return saved;
  });
  lastSave = saving.catch(() => {}); // the caller reports it
  return busy(saving);
}

// saveNotes sends the rater's unsaved notes, but for the one being typed.
export async function saveNotes() {
  if (!page.rater) return;
  const typing = document.activeElement === $('note') && page.open?.item;
  for (const item of drafts().items().filter(item => item !== typing && !refusedNotes.has(item))) {
    try {
      if (await save(item) && !answering) setStatus('The note is saved.');
    } catch (error) {
      if (error instanceof Refusal) refusedNotes.add(item);
      setFault('note', `Not saved yet: a note, which this browser keeps until it is. ${error.message}`);
      return;
    }
  }
  if (refusedNotes.size === 0) setFault('note');
}

// finishNote is what Enter does in the note.
export async function finishNote() {
  refusedNotes.delete(page.open?.item);
  $('code').focus();
  if (!page.rater && drafts().items().length > 0) await changeRater();
  await saveNotes();
}

function setAnswering(now) {
  answering = now;
  for (const button of all('.answers button')) button.ariaDisabled = now;
  $('undo').disabled = now || !undoable.some(({rater}) => rater === raterName());
}

// alone runs one answer at a time. Those that come meanwhile are dropped, never queued: they would reach an item
// that the rater has not seen.
async function alone(title, work) {
  if (answering) return;
  setAnswering(true);
  try {
    await work();
    setFault('answer');
  } catch (error) {
    setStatus('');
    setFault('answer', `Not saved: your answer for ${title}. ${error.message}`);
  } finally {
    setAnswering(false);
  }
}

async function goOn(view) {
  if (view.tab === 'browse') {
    await step(1);
  } else {
    const next = nextOpen(page.list, indexIn(page.list, view));
    if (next) await go(viewOf(view, next));
  }
  await pause(glance);
}

// answer gives the open item a choice, and goes on. With stay it does not.
export function answer(choice, {stay = false} = {}) {
  if (!page.open) return undefined;
  const {item, title} = page.open;
  const view = currentView();
  return alone(title, async () => {
    if (!page.rater && !await changeRater()) throw new Error('It needs the name of a rater.');
    const rater = raterName();
    setStatus('Saving…');
    const saved = await save(item, choice);
    undoable.push({rater, view, title, before: choiceOf(saved.before)});
    setStatus(`Saved for ${title}: ${inWords(saved) || 'no answer'}`);
    if (!stay && page.open?.item === item && currentView().tab === view.tab) await busy(goOn(view));
  });
}

export function undo() {
  undoable = undoable.filter(({rater}) => rater === raterName());
  if (undoable.length === 0) return undefined;
  const {view, title, before} = undoable.at(-1);
  return alone(title, async () => {
    setStatus('Saving…');
    await save(view.item, before);
    undoable.pop();
    setStatus(`Undone: ${title} ${inWords(before) ? `is back to ${inWords(before)}` : 'has no answer'}`);
    await go(view);
  });
}

for (const button of all('.answers button')) {
  // The second click of a double-click can come after the next item.
  button.onclick = event => event.detail > 1 || answer(choiceOf(button.dataset));
}
$('undo').onclick = event => event.detail > 1 || undo();
$('note').onblur = () => saveNotes();
