// The open item: its heading and its labels.

import {ask} from './api.js';
import {showCode} from './code.js';
import {$, element} from './dom.js';
import {showAnswerInList} from './list.js';
import {aimNote, showSavedNote} from './note.js';
import {answerButtons, buttonFor, inWords, page} from './state.js';

export function fetchItem({tab, item, number}, signal) {
  return ask(`items/${encodeURIComponent(item)}`, {number, others: tab === 'browse'}, signal);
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
  aimNote(item);
  $('item').hidden = false;
  if (page.session.blind) $('heading').replaceChildren(blindHeading(title, fetched.weakness));
  else $('heading').innerHTML = fetched.evidence;
  $('heading').scrollTop = 0;
  showLabels(fetched);
  showCode(fetched.diff);
}

// showLabels shows the labels that were fetched for the open item.
export function showLabels({answer, others = [], outside}) {
  $('outside').hidden = !outside;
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
  showSavedNote(item, answer.note);
  if (page.open?.item !== item) return;
  page.open.answer = answer;
  const chosen = [buttonFor(answer), buttonFor({verdict: answer.verdict})];
  for (const button of answerButtons()) button.ariaPressed = chosen.includes(button);
}
