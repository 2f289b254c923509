// Saving. A request holds only what the rater changed, and the server keeps the rest of the answer.
//
// The page says that something is saved, or is not, only once the server has told it so.

import {ask, inTurn, Refusal, Restarted, send} from './api.js';
import {$, busy, setFault, setStatus} from './dom.js';
import {draftedItems, draftOf, dropDraft} from './drafts.js';
import {showAnswer} from './item.js';
import {beingTyped} from './note.js';
import {inWords, page} from './state.js';

// post sends the parts of an answer, with the draft of a note if there is one. It must be called in turn.
async function post(item, parts, draft) {
  const note = draft && (draft.text.trim() ? draft.text : '');
  const saved = await send('labels', {...page.rater, item, ...parts, note, note_was: draft?.was});
  const isAsTyped = (saved.note ?? '') === note;
  if (draft && draftOf(item) === draft) dropDraft(item);
  else if (isAsTyped && draftOf(item)) draftOf(item).was = note;
  if (draft && !isAsTyped) $('notice').textContent = 'That note was changed elsewhere too, and both are kept.';
  page.turn++;
  showAnswer(item, saved);
  return saved;
}

// Notes.

// refusals has the reason for each draft that is kept, but not sent again as it is.
const refusals = new WeakMap();

async function saveNote(item) {
  const draft = draftOf(item);
  if (!draft || refusals.has(draft) || item === beingTyped()) return;
  try {
    await post(item, {}, draft);
    setStatus('The note is saved.');
  } catch (error) {
    if (!(error instanceof Refusal) || error instanceof Restarted) throw error;
    const start = draft.text.slice(0, 40);
    refusals.set(draft, `Not saved: the note “${start}…”, which this browser keeps: ${error.message}`);
  }
}

// saveNotes sends the rater's unsaved notes, but for the one being typed.
export async function saveNotes() {
  if (!page.rater) return;
  try {
    for (const item of draftedItems().filter(drafted => drafted !== beingTyped())) {
      await busy(inTurn(() => saveNote(item)));
    }
    setFault('note', draftedItems().map(item => refusals.get(draftOf(item))).filter(Boolean).join(' '));
  } catch (error) {
    setFault('note', `A note is waiting to be saved, and this browser keeps it until it is. ${error.message}`);
  }
}

// Choices. A change is {item, title, choice, ifRevision, isUndo, onSaved}.

// failures has {words, isSure, change} for each item whose last change is not known to be saved. isSure is set once the
// server has said so, and change while it may yet be.
const failures = new Map();

function showFailures() {
  setFault('answer', [...failures.values()].map(({words}) => words).join(' '));
}

const describe = ({title, isUndo}) => `your ${isUndo ? 'undo' : 'answer'} for ${title}`;

// judge tells the rater what became of a change, given the answer that stands. With isLast, that is the server's reply
// to the change, which can thus no longer be on its way.
function judge(change, standing, {isLast = false} = {}) {
  const state = inWords(standing) ? `is ${inWords(standing)}` : 'has no answer';
  if (inWords(standing) === inWords(change.choice)) {
    failures.delete(change.item);
    setStatus(change.isUndo ? `Undone: ${change.title} ${state}` :
      `Saved for ${change.title}: ${inWords(standing) || 'no answer'}`);
    change.onSaved(standing);
  } else {
    const since = isLast ? 'was answered again elsewhere, and ' : '';
    const words = change.isUndo ? `Not undone: ${change.title} ${since}${state}.` :
      `Not saved: ${describe(change)}, which ${state}.`;
    failures.set(change.item, {words, isSure: true, change: isLast ? undefined : change});
  }
  showFailures();
}

// saveChoice resolves to the server's reply, or to null if there is none to go on with.
export function saveChoice(change) {
  const {item, choice, ifRevision, isUndo} = change;
  setStatus('Saving…');
  return busy(inTurn(async () => {
    for (const [other, {isSure}] of failures) if (isSure) failures.delete(other);
    try {
      const saved = await post(item, {...choice, if_revision: ifRevision}, isUndo ? undefined : draftOf(item));
      setStatus('');
      judge(change, saved, {isLast: true});
      return saved;
    } catch (error) {
      setStatus('');
      failures.set(item, error instanceof Refusal ?
        {words: `Not saved: ${describe(change)}. ${error.message}`, isSure: true} :
        {words: `It is not known yet whether ${describe(change)} was saved. ${error.message}`, change});
      showFailures();
      return null;
    }
  }));
}

// settleDoubts asks what became of each change that got no reply.
export function settleDoubts() {
  return inTurn(async () => {
    for (const {change} of [...failures.values()].filter(failure => failure.change)) {
      const standing = await ask(`answers/${change.item}`);
      showAnswer(change.item, standing);
      judge(change, standing);
    }
  });
}

addEventListener('raterchange', () => {
  failures.clear();
  showFailures();
  setFault('note');
  setStatus('');
});
$('note').addEventListener('blur', () => saveNotes());
