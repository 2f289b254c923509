// Each piece of state has one home.
//
//   what to show                  the address                      view.js
//   labels, and what is asked     the server                       api.js
//   what a rater has been shown   the server                       seen.go
//   who is rating                 this tab's session storage       rater.js
//   unsaved notes                 this page, with a copy stored    drafts.js
//
// The object below only says what is on the screen now. load.js brings it into line with the address.

export const page = {
  session: null,
  // rater is {rater, model}, or null.
  rater: null,
  // list is the rows that have been fetched, with the key of the view that they are for.
  list: null,
  // open is the item that an answer would go to: {item, number, title, answer}. It is null while the screen is not
  // what the address says, so that nothing can be labelled unseen.
  open: null,
  // turn grows with each move and each save. A refresh that was asked for in an earlier turn is out of date.
  turn: 0,
};

export const raterName = () => page.rater?.rater ?? '';

export const isGiven = answer => Boolean(answer.verdict || answer.realism);

export function inWords(answer) {
  if (answer.realism) return `confidence ${answer.realism}`;
  return [answer.verdict?.replace('-', ' '), answer.domain].filter(Boolean).join(', ');
}

// choiceOf is the part of an answer, or of a button's data, that the buttons set.
export function choiceOf({verdict = '', domain = '', realism = 0}) {
  return page.session.task === 'realism' ? {realism: Number(realism)} : {verdict, domain};
}

export const answerButtons = () =>
  [...document.querySelectorAll(`.answers[data-task="${page.session?.task}"] button`)];

export const buttonFor = answer => answerButtons().find(button => inWords(button.dataset) === inWords(answer));
