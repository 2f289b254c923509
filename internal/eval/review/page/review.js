// The review page. Text gets into it through textContent, or in HTML that the server has escaped.

const $ = id => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const filters = $('filters');
const count = number => number.toLocaleString('en');

let session;
let rater = null;
let tab = '';
let list = {rows: []};
let at = -1;
const undoable = [];
// Where each tab was left, so that a look at another loses nothing.
const leftAt = {};

function element(tag, text = '', properties = {}) {
  return Object.assign(document.createElement(tag), {textContent: text}, properties);
}

async function ask(path, query = {}, label) {
  const sending = label && {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify(label)};
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, sending).catch(() => {
    throw new Error('flawgraft review does not answer. Start it again, and go on here.');
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// Actions run one after another, so that an answer always goes to the item that the one before it left on show.
let last = Promise.resolve();
let waiting = 0;
function act(action) {
  document.body.ariaBusy = ++waiting > 0;
  last = last.then(action).catch(error => {
    Object.assign($('error'), {textContent: error.message, hidden: false});
  }).finally(() => { document.body.ariaBusy = --waiting > 0; });
}

// The list.

const isGiven = answer => Boolean(answer.verdict || answer.realism);
const inWords = answer => answer.realism ? `confidence ${answer.realism}`
  : [answer.verdict?.replace('-', ' '), answer.domain].filter(Boolean).join(', ');
const answerButtons = () => all(`.answers[data-task="${session.task}"] button`);
const answerOf = ({dataset: {verdict, domain, realism}}) => ({verdict, domain, realism: realism && Number(realism)});
const buttonFor = answer => isGiven(answer) ? answerButtons().find(button => inWords(answerOf(button)) === inWords(answer)) : undefined;
const titleOf = index => list.rows[index].function || `Item ${index + 1}`;

function rowElement(row, index) {
  const item = element('li', '', {onclick: () => act(() => show(index)), ariaCurrent: index === at});
  const button = buttonFor(row.answer);
  const mark = element('span', button?.dataset.key.toUpperCase(), {className: row.answer.note ? 'mark noted' : 'mark', title: inWords(row.answer)});
  Object.assign(mark.dataset, button?.dataset);
  item.append(element('code', titleOf(index)), mark);
  if (row.number) item.append(element('small', [row.cwe?.[0], row.file].filter(Boolean).join(' · ')));
  return item;
}

function chosenFilters() {
  return Object.fromEntries([...new FormData(filters)].filter(([, value]) => value));
}

function fetchList(from = 0) {
  const query = {rater: rater?.rater ?? ''};
  return tab === 'label' ? ask('queue', query) : ask('samples', {...query, ...chosenFilters(), from});
}

async function loadList(keep) {
  list = await fetchList();
  at = -1;
  $('list').replaceChildren(...list.rows.map(rowElement));
  $('list').scrollTop = 0;
  $('empty').hidden = list.rows.length > 0;
  $('item').hidden = list.rows.length === 0;
  showTally();
  const kept = list.rows.findIndex(row => row.item === keep?.item && row.number === keep.number);
  await show(kept >= 0 ? kept : Math.max(tab === 'label' ? nextOpen() : 0, 0));
  if (list.read < 1) followReading(list);
}

// followReading lets a list grow while the server is still reading the samples.
function followReading(followed) {
  setTimeout(() => act(async () => {
    if (list !== followed || tab !== 'browse') return;
    const {total, read} = await fetchList();
    if (!list.next && total > list.total) return loadList(list.rows[at]);
    Object.assign(list, {total, read});
    showTally();
    if (read < 1) followReading(list);
  }), 250);
}

async function loadMore() {
  if (!list.next) return;
  const more = await fetchList(list.next);
  $('list').append(...more.rows.map(row => rowElement(row, list.rows.push(row) - 1)));
  list.next = more.next;
}

function showTally() {
  const done = list.rows.filter(row => isGiven(row.answer)).length;
  const labelling = tab === 'label';
  $('count').textContent = labelling ? `${count(done)} of ${count(list.total)} done${session.blind ? '' : ` · random, seed ${session.seed}`}`
    : `${count(list.total)} ${list.total === 1 ? 'sample' : 'samples'}${list.read < 1 ? ' so far' : ''}`;
  Object.assign($('progress'), {hidden: !labelling && list.read === 1, value: labelling ? done / list.total : list.read});
  $('reset').hidden = labelling || Object.keys(chosenFilters()).length === 0;
  for (const control of filters.elements) control.classList.toggle('set', Boolean(control.value));
  const finished = labelling && done === list.total;
  $('status').classList.toggle('done', finished);
  if (finished) $('status').textContent = `All ${count(done)} are done and saved.${session.blind ? '' : ' Press F for the figures.'}`;
}

function nextOpen() {
  const later = list.rows.findIndex((row, index) => index > at && !isGiven(row.answer));
  return later >= 0 ? later : list.rows.findIndex(row => !isGiven(row.answer));
}

// The item.

async function show(index) {
  if (index >= list.rows.length) await loadMore();
  const row = list.rows[index];
  if (!row) return;
  const item = await ask(`items/${row.item}`, {rater: rater?.rater ?? '', number: row.number ?? 0, others: tab === 'browse'});
  $('list').children[at]?.setAttribute('aria-current', false);
  at = index;
  leftAt[tab] = row;
  if (session.blind) {
    const heading = element('header', '', {className: 'evidence'});
    heading.append(element('h3', `Item ${index + 1} of ${list.total}`));
    if (item.weakness) heading.firstChild.append(element('span', item.weakness, {className: 'chip weakness'}));
    $('heading').replaceChildren(heading);
  } else {
    $('heading').innerHTML = item.evidence;
  }
  $('others').replaceChildren(...(item.others ?? []).map(other => {
    const line = element('li', `${other.rater}${other.model ? ' (model)' : ''}: `);
    line.dataset.verdict = other.verdict ?? '';
    line.append(element('b', inWords(other)), other.note ? ` “${other.note}”` : '');
    return line;
  }));
  $('code').innerHTML = item.diff;
  $('note').value = item.answer.note ?? '';
  showAnswer(row.item, item.answer);
  $('list').children[at].scrollIntoView({block: 'nearest'});
  $('error').hidden = true;
  frameChanges();
  if (!document.activeElement.matches('input, select')) $('code').focus();
}

function showAnswer(item, answer) {
  list.rows.forEach((row, index) => {
    if (row.item !== item) return;
    row.answer = answer;
    $('list').children[index].replaceWith(rowElement(row, index));
  });
  const chosen = list.rows[at] && buttonFor(list.rows[at].answer);
  for (const button of answerButtons()) {
    button.ariaPressed = button === chosen || Boolean(chosen?.dataset.domain) && button.dataset.key === 'v';
  }
  $('undo').disabled = undoable.length === 0;
  showTally();
}

const isMarked = row => row?.querySelector('.removed, .added, .flaw');
const topsOfChanges = () => all('tr', $('code')).filter(row => isMarked(row) && !isMarked(row.previousElementSibling)).map(row => row.offsetTop);

// frameChanges scrolls no further than it takes to show the edit and the flaw, or the first of them.
function frameChanges() {
  const code = $('code');
  const tops = topsOfChanges();
  code.scrollTop = tops.at(-1) > code.clientHeight * 0.8 ? Math.min(tops[0] - 90, tops.at(-1) - code.clientHeight * 0.5) : 0;
}

function nextChange() {
  const code = $('code');
  const places = topsOfChanges().map(top => Math.min(top - 90, code.scrollHeight - code.clientHeight));
  code.scrollTop = places.find(place => place > code.scrollTop + 1) ?? places[0] ?? 0;
}

function unfold(fold) {
  fold.nextElementSibling.hidden = false;
  fold.remove();
}

// markUses marks the name under the caret wherever the function has it, and unfolds those lines.
function markUses() {
  const {anchorNode, anchorOffset} = getSelection();
  const namesIn = node => [...node.data?.matchAll(/[A-Za-z_]\w*/g) ?? []];
  const name = anchorNode && namesIn(anchorNode).find(match => match.index <= anchorOffset && anchorOffset <= match.index + match[0].length)?.[0];
  const uses = new Highlight();
  const texts = document.createTreeWalker($('code'), NodeFilter.SHOW_TEXT);
  for (let node; name && (node = texts.nextNode());) {
    for (const match of namesIn(node).filter(match => match[0] === name)) {
      uses.add(new StaticRange({startContainer: node, startOffset: match.index, endContainer: node, endOffset: match.index + name.length}));
      const folded = node.parentElement.closest('tbody[hidden]');
      if (folded) unfold(folded.previousElementSibling);
    }
  }
  CSS.highlights.set('name', uses);
}

// Answers.

async function send(item, answer) {
  const saved = await ask('labels', {}, {...rater, item, ...answer}).catch(error => {
    throw new Error(`Not saved: ${error.message}`);
  });
  $('error').hidden = true;
  return saved;
}

async function save(answer) {
  const row = list.rows[at];
  if (!rater) askWho();
  if (!rater || !row) return false;
  const saved = await send(row.item, {...answer, note: $('note').value.trim()});
  undoable.push({item: row.item, answer: row.answer, title: titleOf(at)});
  $('status').textContent = `Saved for ${titleOf(at)}: ${inWords(saved) || (saved.note ? 'a note' : 'no answer')}`;
  showAnswer(row.item, saved);
  return true;
}

async function answerAndGoOn(answer) {
  if (await save(answer)) await show(tab === 'label' ? nextOpen() : at + 1);
}

async function saveNote() {
  const answer = list.rows[at]?.answer;
  if (answer && $('note').value.trim() !== (answer.note ?? '')) await save(answer);
}

async function undo() {
  const step = undoable.at(-1);
  if (!step) return;
  await send(step.item, step.answer);
  undoable.pop();
  $('status').textContent = `Undone: ${step.title} ${isGiven(step.answer) ? `is back to ${inWords(step.answer)}` : 'has no answer'}`;
  showAnswer(step.item, step.answer);
  await show(list.rows.findIndex(row => row.item === step.item));
}

// The rater.

function askWho() {
  $('raters').replaceChildren(...(session.raters ?? []).map(known => element('option', known.rater)));
  $('refusal').textContent = '';
  $('who').showModal();
  $('who').querySelector('input').select();
}

async function signIn(who) {
  session = await ask('session', who);
  rater = session.rater;
  undoable.length = 0;
  delete leftAt.label;
  $('status').textContent = '';
  localStorage.rater = JSON.stringify(rater);
  $('rater').textContent = rater.rater + (rater.model ? ' (model)' : '');
}

// The tabs, which the address holds with the filters, so that a view can be bookmarked.

async function route() {
  const [name, query] = location.hash.slice(1).split('?');
  tab = session.blind ? 'label' : ['label', 'figures'].includes(name) ? name : 'browse';
  for (const link of $('tabs').children) link.ariaCurrent = link.hash === `#${tab}`;
  const nameless = tab === 'label' && !rater;
  $('work').hidden = tab === 'figures' || nameless;
  $('figures').hidden = tab !== 'figures';
  filters.hidden = tab !== 'browse';
  for (const [key, value] of new URLSearchParams(query)) {
    const control = filters.elements.namedItem(key);
    if (control?.options && ![...control.options].some(option => option.value === value)) control.add(new Option(value));
    if (control) control.value = value;
  }
  if (nameless) return askWho();
  if (tab !== 'figures') return loadList(leftAt[tab]);
  $('figures').innerHTML = (await ask('figures')).html;
  $('figures').focus();
}

let filtering;
function filterSoon(delay) {
  clearTimeout(filtering);
  filtering = setTimeout(() => act(async () => {
    if (tab !== 'browse') return;
    history.replaceState(null, '', `#browse?${new URLSearchParams(chosenFilters())}`);
    await loadList();
  }), delay);
}

function showChoices(choices) {
  for (const [name, options] of Object.entries(choices)) {
    const select = filters.elements[name];
    const value = select.value;
    select.replaceChildren(select.options[0], ...(options ?? []).map(option => new Option(`${option.title} (${count(option.count)})`, option.value)));
    select.value = value;
  }
}

function switchTheme() {
  const dark = (localStorage.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light')) === 'dark';
  document.documentElement.style.colorScheme = localStorage.theme = dark ? 'light' : 'dark';
}

// Keys and clicks.

const step = by => () => act(() => show(at + by));
const go = name => () => { if (!session.blind) location.hash = name; };
const anywhere = {b: go('browse'), l: go('label'), f: go('figures'), t: switchTheme, '?': () => $('keys').showModal()};
const atWork = {
  j: step(1), arrowright: step(1), k: step(-1), arrowleft: step(-1),
  z: () => act(undo),
  x: () => act(() => save({})),
  c: () => $('note').focus(),
  e: () => { all('.fold').forEach(unfold); frameChanges(); },
  '.': nextChange,
  '/': () => filters.elements.search.select(),
};

document.addEventListener('keydown', event => {
  if (!session || event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector('dialog[open]')) return;
  const key = event.key.toLowerCase();
  if (event.target.matches('input, select')) {
    if (key === 'escape' || key === 'enter' && event.target.matches('input')) $('code').focus();
    return;
  }
  const button = answerButtons().find(button => button.dataset.key === key);
  const action = anywhere[key] ?? ($('work').hidden ? undefined : button ? () => button.click() : atWork[key]);
  if (!action) return;
  event.preventDefault();
  // A key that is held down moves through the list, but answers nothing unseen.
  if (!event.repeat || waiting === 0 && /^(j|k|arrow.*)$/.test(key)) action();
});

for (const button of all('.answers button')) button.onclick = () => act(() => answerAndGoOn(answerOf(button)));
$('undo').onclick = atWork.z;
$('theme').onclick = switchTheme;
$('help').onclick = anywhere['?'];
$('rater').onclick = askWho;
$('note').onblur = () => act(saveNote);
$('code').onclick = event => {
  const fold = event.target.closest('.fold');
  if (fold) unfold(fold);
  else markUses();
};
$('list').onscroll = () => {
  const nearEnd = () => $('list').scrollTop + 2 * $('list').clientHeight > $('list').scrollHeight;
  if (list.next && nearEnd()) act(() => nearEnd() && loadMore());
};
filters.oninput = event => {
  const chosen = event.target.matches('select');
  // A list of choices would take the next key for itself.
  if (chosen && pointing) event.target.blur();
  filterSoon(chosen ? 0 : 150);
};
let pointing = false;
filters.onpointerdown = () => { pointing = true; };
filters.onkeydown = () => { pointing = false; };
filters.onreset = () => filterSoon(0);
filters.onsubmit = event => event.preventDefault();
$('who').onsubmit = event => {
  event.preventDefault();
  const {name, model} = event.target.elements;
  act(() => signIn({rater: name.value, model: model.checked}).then(() => {
    $('who').close();
    return route();
  }, error => { $('refusal').textContent = error.message; }));
};
addEventListener('hashchange', () => act(route));

document.documentElement.style.colorScheme = localStorage.theme ?? '';
act(async () => {
  // A remembered name may be taken in this folder, and is then asked for again.
  if (localStorage.rater) await signIn(JSON.parse(localStorage.rater)).catch(() => {});
  session ??= await ask('session');
  document.title = `${session.folder} · flawgraft review`;
  document.body.classList.toggle('blind', session.blind);
  $('folder').textContent = session.folder;
  $('blind').hidden = !session.blind;
  for (const part of [$('tabs'), ...all('[data-open]')]) part.hidden = session.blind;
  for (const part of all('[data-task]')) part.hidden = part.dataset.task !== session.task;
  for (const part of all('.question')) part.textContent = session.question;
  if (!session.blind) ask('choices').then(showChoices, error => act(() => { throw error; }));
  await route();
});
