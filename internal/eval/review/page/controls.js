// The filters and the buttons of the frame.

import {focusCode} from './code.js';
import {$, pause} from './dom.js';
import {revealCurrent} from './list.js';
import {changeRater, go, load, step, tabLink} from './load.js';
import {page} from './state.js';
import {currentView, setView} from './view.js';

// The filters.

const filters = $('filters');
// typingPause is the milliseconds after a letter at which a search starts.
const typingPause = 60;
// lastTyped is the field that the last change was typed into. Back skips the steps of one entry.
let lastTyped = null;
let pointing = false;

filters.oninput = ({target}) => {
  setView({tab: 'browse', filters: Object.fromEntries(new FormData(filters))}, {replace: target === lastTyped});
  lastTyped = target.matches('input') ? target : null;
  // A list of choices would take the next key for itself.
  if (target.matches('select') && pointing) focusCode();
  load(target.name === 'search' ? pause(typingPause) : undefined);
};
filters.addEventListener('focusout', () => { lastTyped = null; });
filters.onpointerdown = () => { pointing = true; };
filters.onkeydown = () => { pointing = false; };
filters.onsubmit = event => event.preventDefault();
$('reset').onclick = () => go({tab: 'browse'});

// The frame.

export function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  localStorage.theme = (localStorage.theme ?? system) === 'dark' ? 'light' : 'dark';
  document.documentElement.style.colorScheme = localStorage.theme;
}

// showDrawer opens or shuts the list and the filters, which a narrow window has no room for beside the code.
function showDrawer(open) {
  $('drawer').ariaExpanded = open;
  revealCurrent('center');
}

export function openTab(tab) {
  if (page.session.blind) return;
  history.pushState(null, '', tabLink(tab).href);
  load();
}

// search takes the keys that follow at once, so that none of them can be an answer.
export function search() {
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
$('only-browse').onclick = () => {
  $('who').close();
  openTab('browse');
};
// Space would press a button that was clicked, and the arrows would scroll nothing.
document.addEventListener('click', ({detail, target}) => {
  if (detail > 0 && target.closest('button') && !target.closest('dialog')) focusCode();
}, {capture: true});
$('no-search').addEventListener('keydown', event => event.key === 'Enter' && $('no-search').close());
