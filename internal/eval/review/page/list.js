// The list of items. Label's is fetched whole. Browse's is a stretch around the open sample, which grows at both ends.

import {ask} from './api.js';
import {$, busy, count, element, setFault} from './dom.js';
import {buttonFor, inWords, isGiven, page} from './state.js';
import {addressOf, listKey, viewOf} from './view.js';

export async function fetchList(view, signal) {
  const {tab, filters, item, number} = view;
  const query = tab === 'label' ? {} : {...filters, item, number};
  const list = await ask(tab === 'label' ? 'queue' : 'samples', query, signal);
  return {...list, view, key: listKey(view)};
}

export const indexIn = (list, {item, number}) =>
  list.rows.findIndex(row => row.item === item && (!number || !row.number || row.number === number));

export const titleOf = (row, index) => row.function || (row.number ? `Sample ${row.number}` : `Item ${index + 1}`);

// nextOpen is the first row without an answer after an index, going round; or undefined.
export function nextOpen(list, after = -1) {
  const isOpen = row => !isGiven(row.answer);
  return list.rows.slice(after + 1).find(isOpen) ?? list.rows.find(isOpen);
}

function markOf(answer) {
  const data = isGiven(answer) ? buttonFor(answer).dataset : {};
  const className = answer.note ? 'mark noted' : 'mark';
  const mark = element('span', data.key?.toUpperCase(), {className, title: inWords(answer)});
  Object.assign(mark.dataset, data);
  return mark;
}

function rowElement(row, index) {
  const link = element('a', '', {href: addressOf(viewOf(page.list.view, row)), tabIndex: -1});
  link.append(element('code', titleOf(row, index)), markOf(row.answer));
  if (row.number) link.append(element('small', [row.cwe?.[0], row.file].filter(Boolean).join(' · ')));
  const item = element('li');
  item.append(link);
  return item;
}

// showList takes null for no list.
export function showList(list) {
  page.list = list;
  $('list').replaceChildren(...list?.rows.map(rowElement) ?? []);
  showTally();
}

function showTally() {
  const {list, session} = page;
  const labelling = list?.view.tab === 'label';
  const done = labelling ? list.rows.filter(row => isGiven(row.answer)).length : 0;
  $('progress').hidden = !list || !labelling && list.read === 1;
  $('finished').hidden = !labelling || done < list.total;
  if (!list) {
    $('count').textContent = '';
  } else if (labelling) {
    const origin = session.blind ? '' : ` · random, seed ${session.seed}`;
    const where = session.blind ? '“flawgraft review figures DIR” shows' : 'The tab Figures (F) has';
    $('count').textContent = `${count(done)} of ${count(list.total)} done${origin}`;
    $('finished').textContent = `All ${count(done)} are done and saved. ${where} the result.`;
    $('progress').value = done / list.total;
  } else {
    const samples = list.total === 1 ? 'sample' : 'samples';
    $('count').textContent = `${count(list.total)} ${samples}${list.read < 1 ? ' so far' : ''}`;
    $('progress').value = list.read;
  }
}

export function markCurrent(index) {
  $('list').querySelector('[aria-current]')?.removeAttribute('aria-current');
  $('list').children[index]?.setAttribute('aria-current', true);
}

// revealCurrent takes the place to scroll to: 'nearest' or 'center'.
export function revealCurrent(block) {
  $('list').querySelector('[aria-current]')?.scrollIntoView({block});
}

export function showAnswerInList(item, answer) {
  page.list?.rows.forEach((row, index) => {
    if (row.item !== item) return;
    row.answer = answer;
    $('list').children[index].querySelector('.mark').replaceWith(markOf(answer));
  });
  showTally();
}

async function fetchAndJoin(list, earlier) {
  const from = (list.rows.at(-1)?.place ?? 0) + 1;
  const query = {...list.view.filters, ...earlier ? {before: list.previous} : {from}};
  const more = await ask('samples', query);
  if (list !== page.list) return;
  Object.assign(list, {total: more.total, read: more.read});
  if (earlier) {
    const below = $('list').scrollHeight - $('list').scrollTop;
    list.rows.unshift(...more.rows);
    list.previous = more.previous;
    $('list').prepend(...more.rows.map(rowElement));
    $('list').scrollTop = $('list').scrollHeight - below;
  } else {
    list.rows.push(...more.rows);
    list.next = more.next;
    $('list').append(...more.rows.map(rowElement));
  }
  showTally();
}

// extend fetches the rows before or after those of the list. Calls that overlap share one request.
export function extend(earlier) {
  const {list} = page;
  const end = earlier ? 'gettingEarlier' : 'gettingLater';
  if (earlier ? !list.previous : !list.next && list.read === 1) return undefined;
  list[end] ??= busy(fetchAndJoin(list, earlier))
    .catch(error => setFault('load', error.message))
    .finally(() => { list[end] = null; });
  return list[end];
}

// followReading keeps up with a server that is still reading the samples. The list must have a row.
export async function followReading() {
  const {list} = page;
  if (!list.next) return extend(false);
  const {total, read} = await ask('samples', list.view.filters);
  Object.assign(list, {total, read});
  return showTally();
}

$('list').onscroll = () => {
  const {scrollTop, clientHeight, scrollHeight} = $('list');
  if (page.list?.previous && scrollTop < clientHeight / 2) extend(true);
  if (page.list?.next && scrollTop + 2 * clientHeight > scrollHeight) extend(false);
};
