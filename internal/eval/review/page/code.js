// The open item's code: its edit, its flawed lines, and the steps of its trace.

import {ask} from './api.js';
import {$, all, busy, element, isField, setFault} from './dom.js';
import {page} from './state.js';

const code = $('code');
// headroom is the pixels left above a line that is scrolled to, for the table's heading and some context.
const headroom = 90;

// A row has no box of its own in the layout of one column, so marks are bodies and cells.
const marks = {edit: () => all('tbody.change', code), flaw: () => all('td.flaw:not(.n)', code)};
const topOf = mark => mark.getBoundingClientRect().top - code.getBoundingClientRect().top + code.scrollTop;
const topsOf = (...kinds) => kinds.flatMap(kind => marks[kind]()).map(topOf).sort((a, b) => a - b);

export function showCode(html) {
  code.innerHTML = html;
  showVariant();
  frameMarks();
}

// focusCode gives the keys that scroll to whichever code is on show.
export function focusCode() {
  if (isField(document.activeElement)) document.activeElement.blur(); // even if no code is on show
  (code.hidden ? $('elsewhere') : code).focus();
}

function showPane(pane) {
  for (const other of [code, $('elsewhere')]) other.hidden = other !== pane;
  if (!isField(document.activeElement)) focusCode();
}

const showVariant = () => showPane(code);

// frameMarks scrolls no further than it takes to show the edit and the flaw, or the first of them.
function frameMarks() {
  const tops = topsOf('edit', 'flaw');
  const fits = !(tops.at(-1) > code.clientHeight - headroom);
  code.scrollTop = fits ? 0 : Math.min(tops[0] - headroom, tops.at(-1) - code.clientHeight / 2);
  showGuide();
}

// showGuide says of the edit and of the flaw whether some of it lies above or below what is in view.
function showGuide() {
  const frame = code.getBoundingClientRect();
  const top = frame.top + (code.querySelector('th')?.offsetHeight ?? 0);
  for (const kind of Object.keys(marks)) {
    const boxes = marks[kind]().map(mark => mark.getBoundingClientRect());
    const above = boxes.some(box => box.bottom <= top + 1);
    const below = boxes.some(box => box.top >= frame.bottom - 1);
    const ways = code.hidden ? ['← in the variant'] : [above && '↑ above', below && '↓ below'];
    $(`to-${kind}`).hidden = boxes.length === 0;
    $(`to-${kind}`).querySelector('.where').textContent = ways.filter(Boolean).join(' ');
  }
}

// goToNext scrolls to the next mark of some kinds, going round.
export function goToNext(...kinds) {
  showVariant();
  const places = topsOf(...kinds).map(top => Math.min(top - headroom, code.scrollHeight - code.clientHeight));
  code.scrollTop = places.find(place => place > code.scrollTop + 1) ?? places[0] ?? 0;
  showGuide();
}

function unfold(fold) {
  fold.nextElementSibling.hidden = false;
  fold.remove();
}

function unfoldAround(node) {
  const folded = node.closest('tbody[hidden]');
  if (folded) unfold(folded.previousElementSibling);
}

export function unfoldAll() {
  all('.fold', code).forEach(unfold);
  frameMarks();
}

// markUses marks the name under the caret wherever the function has it, and unfolds those lines.
function markUses() {
  const {anchorNode, anchorOffset} = getSelection();
  const namesIn = node => [...node?.data?.matchAll(/[A-Za-z_]\w*/g) ?? []];
  const isUnderCaret = match => match.index <= anchorOffset && anchorOffset <= match.index + match[0].length;
  const name = namesIn(anchorNode).find(isUnderCaret)?.[0];
  const uses = new Highlight();
  const texts = document.createTreeWalker(code, NodeFilter.SHOW_TEXT);
  for (let node = name && texts.nextNode(); node; node = texts.nextNode()) {
    for (const {index} of namesIn(node).filter(match => match[0] === name)) {
      const end = index + name.length;
      uses.add(new StaticRange({startContainer: node, startOffset: index, endContainer: node, endOffset: end}));
      unfoldAround(node.parentElement);
    }
  }
  CSS.highlights.set('name', uses);
}

// The trace.

const stepButtons = () => all('.trace button', $('heading'));

function showLine(line) {
  showVariant();
  code.querySelector('.current')?.classList.remove('current');
  const row = code.querySelector(`[data-line="${line}"]`);
  if (!row) return;
  unfoldAround(row);
  row.classList.add('current');
  row.lastElementChild.scrollIntoView({block: 'center'});
}

async function showElsewhere(button) {
  const {item, number} = page.open;
  const step = await ask(`items/${item}/steps/${button.dataset.step}`, {number});
  if (!button.isConnected || !button.ariaCurrent) return;
  $('elsewhere').innerHTML = step.code;
  $('elsewhere').prepend(element('h4', button.textContent));
  if (step.missing) $('elsewhere').append(element('p', `No code to show: ${step.missing}.`));
  showPane($('elsewhere'));
  $('elsewhere').querySelector('.current')?.scrollIntoView({block: 'center'});
}

async function followStep(button) {
  if (!button || !page.open) return;
  for (const other of stepButtons()) other.ariaCurrent = other === button ? 'step' : null;
  button.scrollIntoView({block: 'nearest'});
  if (button.dataset.line) showLine(button.dataset.line);
  else await busy(showElsewhere(button)).catch(error => setFault('load', error.message));
  showGuide();
}

export function stepTrace(by) {
  const buttons = stepButtons();
  followStep(buttons[Math.max(buttons.findIndex(button => button.ariaCurrent) + by, 0)]);
}

$('heading').onclick = event => followStep(event.target.closest('.trace button'));
$('to-edit').onclick = () => goToNext('edit');
$('to-flaw').onclick = () => goToNext('flaw');
code.onscroll = showGuide;
new ResizeObserver(showGuide).observe(code);
code.onclick = event => {
  const fold = event.target.closest('.fold');
  if (fold) unfold(fold);
  else markUses();
  showGuide();
};
