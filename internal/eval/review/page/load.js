// Brings the screen into line with the address. Any number of loads may be asked for; the last one wins.

import {ask, UnknownItem} from './api.js';
import {countChoices} from './choices.js';
import {$, all, busy, setFault} from './dom.js';
import {fetchItem, showItem, showLabels} from './item.js';
import * as rows from './list.js';
import {aimNote, isWriting} from './note.js';
import {askWho} from './rater.js';
import {page} from './state.js';
import {addressOf, currentView, listKey, setView, viewOf} from './view.js';

let loading = new AbortController();
// unfinished is set from the start of a load until the screen shows all that it fetched.
let unfinished = false;
let failed = false;

export const tabLink = tab => $('tabs').querySelector(`[href^="#${tab}"]`);

// showFrame shows at once what needs no server, and takes away what belongs to another view.
function showFrame(view) {
  for (const link of $('tabs').children) link.ariaCurrent = link === tabLink(view.tab);
  // A tab's link leads to where that tab was left.
  tabLink(view.tab).href = addressOf(view);
  $('work').hidden = view.tab === 'figures';
  $('figures').hidden = view.tab !== 'figures';
  $('filters').hidden = view.tab !== 'browse';
  $('reset').hidden = Object.keys(view.filters).length === 0;
  for (const control of $('filters').querySelectorAll('[name]')) {
    const value = view.filters[control.name] ?? '';
    if (control.options && ![...control.options].some(option => option.value === value)) {
      control.add(new Option(value, value));
    }
    if (control.value !== value) control.value = value;
    control.classList.toggle('set', value !== '');
  }
  if (page.list?.view.tab !== view.tab) {
    rows.showList(null);
    showInPlaceOfItem('Loading…');
  }
}

function showInPlaceOfItem(text) {
  $('item').hidden = true;
  $('outside').hidden = true;
  Object.assign($('empty'), {textContent: text, hidden: false});
}

function setOpenToAnswers(open) {
  if (!open) page.open = null;
  $('work').classList.toggle('stale', !open);
  for (const button of all('.answers button')) button.ariaPressed = false;
}

async function showFigures(signal) {
  const {html} = await ask('figures', {}, signal);
  signal.throwIfAborted();
  $('figures').innerHTML = html;
}

async function showWork(view, signal) {
  const kept = page.list?.key === listKey(view) && view.item && rows.indexIn(page.list, view) >= 0;
  const list = kept ? page.list : await rows.fetchList(view, signal);
  // Browse shows the sample that was asked for even if it no longer passes the filters.
  const asked = view.item && (view.tab === 'browse' || rows.indexIn(list, view) >= 0);
  const first = view.tab === 'label' && rows.nextOpen(list) || list.rows[0];
  const open = asked ? view : viewOf(view, first ?? {});
  const fetched = open.item && await fetchItem(open, signal);
  signal.throwIfAborted();

  setView(open, {replace: true});
  tabLink(open.tab).href = addressOf(open);
  if (!kept) rows.showList(list);
  if (!fetched) return showInPlaceOfItem(list.read < 1 ? 'No sample matches so far.' : 'No sample matches.');
  const index = rows.indexIn(list, open);
  $('empty').hidden = true;
  rows.markCurrent(index);
  setOpenToAnswers(true);
  showItem(open, index < 0 ? 'this sample' : rows.titleOf(list.rows[index], index), fetched);
  return rows.revealCurrent(kept ? 'nearest' : 'center');
}

async function show(view, signal) {
  try {
    if (view.tab === 'figures') await showFigures(signal);
    else await showWork(view, signal);
    if (view.tab === 'figures') $('figures').focus();
    unfinished = false;
    countChoices();
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof UnknownItem && view.item) {
      await go(viewOf(view, {}), {replace: true});
      setFault('load', 'The address named a sample that this folder does not have.');
      return;
    }
    failed = true;
    setFault('load', error.message);
    if (page.list?.key !== listKey(view)) rows.showList(null);
    showInPlaceOfItem('This view could not be loaded yet.');
  }
}

// load takes a promise to wait for before it asks the server, as while a search is being typed.
export async function load(ready = undefined) {
  loading.abort();
  loading = new AbortController();
  const {signal} = loading;
  const view = currentView();
  page.turn++;
  [unfinished, failed] = [true, false];
  setOpenToAnswers(false);
  setFault('load');
  showFrame(view);
  aimNote(view.item);
  if (view.tab === 'label' && !page.rater) {
    showInPlaceOfItem('Labelling needs a name: choose “Who is rating?”.');
    await changeRater();
    return;
  }
  await busy(Promise.resolve(ready).then(() => signal.aborted || show(view, signal)));
}

export function go(view, options) {
  setView(view, options);
  return load();
}

// changeRater resolves to whether a name was given. Another rater starts in Label, where they stopped.
export async function changeRater() {
  const before = page.rater?.rater;
  if (!await askWho()) return false;
  const isAnother = before !== undefined && before !== page.rater.rater;
  await go(isAnother ? {tab: 'label'} : currentView(), {replace: true});
  return true;
}

addEventListener('raterchange', () => {
  for (const tab of ['browse', 'label']) tabLink(tab).href = `#${tab}`;
  for (const id of ['figures', 'others', 'notice']) $(id).replaceChildren();
  rows.showList(null);
});

// step opens the next row, or with -1 the one before.
export async function step(by, options) {
  const view = currentView();
  const {list} = page;
  if (list?.key !== listKey(view)) return;
  const target = () => list.rows[rows.indexIn(list, view) + by];
  if (!target()) await rows.extend(by < 0);
  if (target() && list === page.list && !isWriting()) await go(viewOf(view, target()), options);
}

// catchUp does what had to wait for the server: a load that failed, or the rest of a list.
export async function catchUp() {
  countChoices();
  if (failed) await load();
  else if (unfinished || !(page.list?.read < 1)) return;
  else if (page.list.rows.length === 0) await load();
  else await rows.followReading();
}

// refresh shows the labels that were given elsewhere. It resolves to false if it must be tried again.
export async function refresh() {
  const view = currentView();
  const {turn, open} = page;
  if (unfinished) return false;
  if (view.tab === 'figures') {
    await showFigures(loading.signal);
  } else if (open) {
    const [fetched, queue] = await Promise.all([fetchItem(view), view.tab === 'label' && rows.fetchList(view)]);
    if (turn !== page.turn) return false;
    const isNew = (row, index) => JSON.stringify(row.answer) !== JSON.stringify(page.list.rows[index].answer);
    for (const row of queue ? queue.rows.filter(isNew) : []) rows.showAnswerInList(row.item, row.answer);
    showLabels(fetched);
  }
  return true;
}
