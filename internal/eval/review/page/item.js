// The open item: its heading, its labels and its note.

import {ask} from './api.js';
import {showCode} from './code.js';
import {drafts, recordSeen} from './desk.js';
import {$, element} from './dom.js';
import {showAnswerInList} from './list.js';
import {answerButtons, buttonFor, inWords, page, raterName} from './state.js';

export function fetchItem({tab, item, number}, signal) {
  return ask(`items/${encodeURIComponent(item)}`, {rater: raterName(), number, others: tab === 'browse'}, signal);
}

function blindHeading(title, weakness) {
  const name = element('h3', `${title} of ${page.list.total}`);
  if (weakness) name.append(element('span', weakness, {className: 'chip weakness'}));
  const heading = element('header', '', {className: 'evidence'});
  heading.append(name);
  return heading;
}

export function showItem({item, number}, title, fetched) {
  page.open = {item, number, title};
  $('item').hidden = false;
  if (page.session.blind) $('heading').replaceChildren(blindHeading(title, fetched.weakness));
  else $('heading').innerHTML = fetched.evidence;
  $('heading').scrollTop = 0;
  showLabels(fetched);
  showCode(fetched.diff);
  if (!document.activeElement.matches('input, select')) $('code').focus();
}

// showLabels shows the labels that were fetched for the open item.
export function showLabels({answer, others = []}) {
  recordSeen(page.open.item, others.map(other => other.rater));
  $('others').replaceChildren(...others.map(other => {
    const line = element('li', `${other.rater}${other.model ? ' (model)' : ''}: `);
    line.dataset.verdict = other.verdict ?? '';
    line.append(element('b', inWords(other)), other.note ? ` “${other.note}”` : '');
    return line;
  }));
  showAnswer(page.open.item, answer);
}

// showAnswer shows the rater's answer to any item, wherever that item is on the screen.
export function showAnswer(item, answer) {
  showAnswerInList(item, answer);
  if (page.open?.item !== item) return;
  page.open.answer = answer;
  const chosen = [buttonFor(answer), buttonFor({verdict: answer.verdict})];
  for (const button of answerButtons()) button.ariaPressed = chosen.includes(button);
  const draft = drafts().get(item);
  const note = draft ?? answer.note ?? '';
  if ($('note').value !== note) $('note').value = note;
  $('unsaved').hidden = draft === null;
}

$('note').oninput = () => {
  const {item, answer} = page.open;
  if ($('note').value === (answer.note ?? '')) drafts().delete(item);
  else drafts().set(item, $('note').value);
  $('unsaved').hidden = drafts().get(item) === null;
};
