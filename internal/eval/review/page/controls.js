// The keys, the filters and the buttons of the frame.

import {answer, finishNote, undo} from './answers.js';
import {goToNext, stepTrace, unfoldAll} from './code.js';
import {$, all, count, pause} from './dom.js';
import {revealCurrent} from './list.js';
import {changeRater, go, load, step, tabLink} from './load.js';
import {answerButtons, choiceOf, page} from './state.js';
import {currentView, setView} from './view.js';

// The filters.

const filters = $('filters');
// typingPause is the milliseconds after a letter at which a search starts.
const typingPause = 60;
// lastTyped is the field that the last change was typed into. Back skips the steps of one entry.
let lastTyped = null;
let pointing = false;

export function showChoices(choices) {
  for (const [name, offered] of Object.entries(choices)) {
    const select = filters.elements[name];
    const {value} = select;
    const options = (offered ?? []).map(choice => new Option(`${choice.title} (${count(choice.count)})`, choice.value));
    if (value && !options.some(option => option.value === value)) options.push(new Option(value, value));
    select.replaceChildren(select.options[0], ...options);
    select.value = value;
    select.disabled = options.length === 0;
  }
}

filters.oninput = ({target}) => {
  setView({tab: 'browse', filters: Object.fromEntries(new FormData(filters))}, {replace: target === lastTyped});
  lastTyped = target.matches('input') ? target : null;
  // A list of choices would take the next key for itself.
  if (target.matches('select') && pointing) target.blur();
  load(target.name === 'search' ? pause(typingPause) : undefined);
};
filters.addEventListener('focusout', () => { lastTyped = null; });
filters.onpointerdown = () => { pointing = true; };
filters.onkeydown = () => { pointing = false; };
filters.onsubmit = event => event.preventDefault();
$('reset').onclick = () => go({tab: 'browse'});

// The frame.

function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  localStorage.theme = (localStorage.theme ?? system) === 'dark' ? 'light' : 'dark';
  document.documentElement.style.colorScheme = localStorage.theme;
}

// showDrawer opens or shuts the list and the filters, which a narrow window has no room for beside the code.
function showDrawer(open) {
  $('drawer').ariaExpanded = open;
  revealCurrent('center');
}

function openTab(tab) {
  if (page.session.blind) return;
  history.pushState(null, '', tabLink(tab).href);
  load();
}

// search takes the keys that follow at once, so that none of them can be an answer.
function search() {
  if (page.session.blind) {
    $('no-search').showModal();
    return;
  }
  if (currentView().tab !== 'browse') openTab('browse');
  showDrawer(true);
  filters.elements.search.focus();
  filters.elements.search.select();
}

document.documentElement.style.colorScheme = localStorage.theme ?? '';
$('theme').onclick = switchTheme;
$('help').onclick = () => $('keys').showModal();
$('rater').onclick = () => page.session && changeRater();
$('previous').onclick = () => step(-1);
$('next').onclick = () => step(1);
$('drawer').onclick = () => showDrawer($('drawer').ariaExpanded !== 'true');
$('list').onclick = () => { $('drawer').ariaExpanded = false; };
$('no-search').onkeydown = event => event.key === 'Enter' && $('no-search').close();

// The keys.

const anywhere = {
  b: () => openTab('browse'),
  l: () => openTab('label'),
  f: () => openTab('figures'),
  t: switchTheme,
  // The note takes the keys that follow even while its item is still coming.
  c: () => $('note').focus(),
  '/': search,
  '?': $('help').onclick,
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

function actionOf(key, isRepeat) {
  // A key that is held down moves through the list, as fast as items appear, and does nothing else.
  if (key in moves) return () => (!isRepeat || page.open) && step(moves[key], {replace: isRepeat});
  const button = answerButtons().find(candidate => candidate.dataset.key === key);
  const action = anywhere[key] ?? (page.open && (button ? () => button.click() : onItem[key]));
  return action && (isRepeat ? () => {} : action);
}

function leaveField(event) {
  const {key, target} = event;
  if (key !== 'Escape' && (key !== 'Enter' || !target.matches('input'))) return;
  event.preventDefault();
  if (target === $('note') && key === 'Enter') finishNote();
  target.blur();
  $('code').focus();
}

document.addEventListener('keydown', event => {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (!page.session || isShortcut || event.isComposing || event.target.closest('dialog')) return;
  if (all('dialog[open]').length > 0) return;
  if (event.target.matches('input, select')) {
    leaveField(event);
    return;
  }
  const action = actionOf(event.key.toLowerCase(), event.repeat);
  if (!action) return;
  event.preventDefault();
  action();
});
