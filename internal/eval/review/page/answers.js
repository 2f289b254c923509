// Answering, going on to the next item, and undoing.

import {focusCode} from './code.js';
import {$, all, busy, pause} from './dom.js';
import {draftedItems, draftOf} from './drafts.js';
import {indexIn, nextOpen} from './list.js';
import {changeRater, go, step} from './load.js';
import {isWriting} from './note.js';
import {saveChoice, saveNotes} from './saving.js';
import {choiceOf, inWords, page} from './state.js';
import {currentView, viewOf} from './view.js';

// glance is the milliseconds for which an item takes no answer after the last answer brought it up. A key or a click
// that soon was meant for the item before.
const glance = 250;

let answering = false;
// undoable has {view, title, before, revision} for each answer that the rater gave in this tab.
let undoable = [];
// justLeft is the view of the item before, until the next has been there for a glance.
let justLeft = null;
// heldAt is the view of an answered item that stays until its note is finished.
let heldAt = null;

function setAnswering(now) {
  answering = now;
  for (const button of all('.answers button')) button.ariaDisabled = now;
  $('undo').disabled = now || undoable.length === 0;
}

// alone runs one answer at a time. Those that come meanwhile are dropped, never queued: they would reach an item
// that the rater has not seen.
async function alone(work) {
  if (answering) return;
  setAnswering(true);
  try {
    await work();
  } finally {
    setAnswering(false);
  }
}

async function goOn(view) {
  if (currentView().item !== view.item || currentView().tab !== view.tab) return;
  if (isWriting()) {
    heldAt = view;
    return;
  }
  justLeft = view;
  if (view.tab === 'browse') {
    await step(1);
  } else {
    const next = page.list && nextOpen(page.list, indexIn(page.list, view));
    if (next) await go(viewOf(view, next));
  }
  await pause(glance);
  justLeft = null;
}

// answer gives the open item a choice, and goes on. With stay it does not.
export function answer(choice, {stay = false} = {}) {
  if (!page.open) return undefined;
  const {item, title, answer: shown} = page.open;
  const view = currentView();
  const onSaved = ({revision, before}) => {
    // A browser may send a request twice, and the second finds the answer already there.
    undoable.push({view, title, revision, before: before && inWords(before) !== inWords(choice) ? before : shown});
    setAnswering(answering);
  };
  return alone(async () => {
    if (!page.rater && !await changeRater()) return;
    if (await saveChoice({item, title, choice, onSaved}) && !stay) await busy(goOn(view));
  });
}

// undo takes back this tab's last answer, unless the item has had another since.
export function undo() {
  const last = undoable.at(-1);
  if (!last) return undefined;
  const {view, title, before, revision} = last;
  const forget = () => {
    undoable = undoable.filter(entry => entry !== last);
    setAnswering(answering);
  };
  const onSaved = saved => {
    forget();
    const restored = undoable.find(entry => entry.view.item === view.item && entry.revision === before.revision);
    if (restored && saved.before?.revision === revision) restored.revision = saved.revision;
  };
  return alone(async () => {
    const change = {item: view.item, title, choice: choiceOf(before), ifRevision: revision, isUndo: true, onSaved};
    if (!await saveChoice(change)) return;
    forget();
    if (!isWriting()) await go(view);
  });
}

// returnForNote brings back the item that was just answered, since a note that is begun so soon is about that one.
export function returnForNote() {
  if (!justLeft || isWriting()) return;
  heldAt = justLeft;
  if (currentView().item !== heldAt.item) go(heldAt, {replace: true});
}

// finishNote leaves the note, saves it, and goes on if that waited for it.
export async function finishNote() {
  const view = heldAt;
  focusCode();
  if (!page.rater && page.session && draftedItems().length > 0) await changeRater();
  if (!view) return saveNotes();
  return alone(async () => {
    await saveNotes();
    if (!draftOf(view.item)) await busy(goOn(view));
  });
}

for (const button of all('.answers button')) {
  // The second click of a double-click can come after the next item.
  button.addEventListener('click', event => event.detail > 1 || answer(choiceOf(button.dataset)));
}
$('undo').addEventListener('click', event => event.detail > 1 || undo());
$('note').addEventListener('pointerdown', returnForNote);
$('note').addEventListener('blur', () => {
  if (!isWriting()) heldAt = null;
});
addEventListener('raterchange', () => {
  undoable = [];
  setAnswering(answering);
});
