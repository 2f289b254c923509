// The note's field. It is for the item that the address names, and takes keys whether or not that item has come, so
// that neither a reload nor an outage leaves a note's letters to be taken as commands.

import {$} from './dom.js';
import {draftOf, keepDraft} from './drafts.js';
import {ignoreTyping} from './stray.js';

const field = $('note');
// item is the one that the field is for, if any, and saved is its note as last heard of.
let item;
let saved = '';

export const isWriting = () => document.activeElement === field;

// beingTyped is the item whose note the next key would change, if any.
export const beingTyped = () => isWriting() && document.hasFocus() ? item : undefined;

function show() {
  const text = draftOf(item)?.text ?? saved;
  if (field.value !== text) field.value = text;
  field.disabled = !item;
  $('unsaved').hidden = text === saved;
}

// aimNote gives the field to an item, or to none. A note never runs on from one item into another.
export function aimNote(next) {
  if (next !== item) {
    if (isWriting()) ignoreTyping();
    field.blur();
    [item, saved] = [next, ''];
  }
  show();
}

// showSavedNote takes what the server has for any item.
export function showSavedNote(of, note = '') {
  const draft = draftOf(of);
  if (draft?.text.startsWith(note)) draft.was = note;
  if (of === item) saved = note;
  show();
}

export function beginNote() {
  if (item) field.focus();
  else ignoreTyping();
}

// resumeNote gives the keys back to the note if it had them when the page was reloaded.
export function resumeNote(first) {
  aimNote(first);
  if (item && sessionStorage.writing === item) field.focus();
}

field.addEventListener('input', () => {
  keepDraft(item, {text: field.value, was: draftOf(item)?.was ?? saved});
  show();
});
field.addEventListener('focus', () => { sessionStorage.writing = item; });
field.addEventListener('blur', () => isWriting() || sessionStorage.removeItem('writing'));
