// The keys.

import {answer, finishNote, returnForNote, undo} from './answers.js';
import {focusCode, goToNext, stepTrace, unfoldAll} from './code.js';
import {openTab, search, switchTheme} from './controls.js';
import {$, all, isField} from './dom.js';
import {step} from './load.js';
import {beginNote} from './note.js';
import {answerButtons, choiceOf, page} from './state.js';
import {hideStrayHint, ignoreTyping, isTypingStray} from './stray.js';

const noteKey = 'c';
const anywhere = {
  b: () => openTab('browse'),
  l: () => openTab('label'),
  f: () => openTab('figures'),
  t: switchTheme,
  '/': search,
  '?': () => $('keys').showModal(),
};
const moves = {j: 1, arrowright: 1, k: -1, arrowleft: -1};
const onItem = {
  z: undo,
  x: () => answer(choiceOf({}), {stay: true}),
  e: unfoldAll,
  '.': () => goToNext('edit', 'flaw'),
  ']': () => stepTrace(1),
  '[': () => stepTrace(-1),
};

const answerButtonOf = key => answerButtons().find(button => button.dataset.key === key);

// actionOf is undefined for a key that is no command.
function actionOf(key, isRepeat) {
  // A key that is held down moves through the list, as fast as items appear, and does nothing else.
  if (key in moves) return () => (!isRepeat || page.open) && step(moves[key], {replace: isRepeat});
  const button = answerButtonOf(key);
  const onOpenItem = button ? () => button.click() : onItem[key];
  const action = anywhere[key] ?? (onOpenItem && (() => page.open && onOpenItem()));
  return action && (isRepeat ? () => {} : action);
}

// In the note, Enter with Shift begins a line.
function inField(event) {
  const {key, target, shiftKey} = event;
  const isNote = target === $('note');
  if (key !== 'Escape' && (key !== 'Enter' || target.matches('select') || isNote && shiftKey)) return;
  event.preventDefault();
  if (isNote) finishNote();
  else focusCode();
}

function onPage(event) {
  const key = event.key.toLowerCase();
  const action = page.session && actionOf(key, event.repeat);
  if (key === noteKey) {
    hideStrayHint();
    returnForNote();
    beginNote();
  } else if (isTypingStray() && key.length === 1) {
    // A rater who tries an answer again and again is not kept waiting by that.
    if (!answerButtonOf(key)) ignoreTyping();
  } else if (action) {
    hideStrayHint();
    action();
  } else if (/^\p{L}$/u.test(key)) {
    ignoreTyping();
  } else {
    return;
  }
  event.preventDefault();
}

document.addEventListener('keydown', event => {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  // A list of suggestions sends an event without a key.
  if (!event.key || isShortcut || event.isComposing || event.target.closest('dialog')) return;
  if (all('dialog[open]').length > 0) return;
  if (isField(event.target)) inField(event);
  else onPage(event);
});
