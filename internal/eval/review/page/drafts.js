// The rater's notes that the server does not have yet, by item. Each is {text, was}, where was is the saved note that
// it was edited from.
//
// They are this page's own, so no other tab can change one that is being typed. Each has a copy in storage, for the
// folder, the task and the rater, which the next page to sign in takes up. Until there is a name that is this tab's.

import {page, raterName} from './state.js';

const drafts = new Map();
const thisPage = Math.random();
// shelf is where the copies go: {rater, storage, prefix}. It is null until the session is known.
let shelf = null;

const keyOf = item => `${shelf.prefix}${item} ${thisPage}`;

export const draftOf = item => drafts.get(item);

export const draftedItems = () => [...drafts.keys()];

export function keepDraft(item, draft) {
  drafts.set(item, draft);
  shelf?.storage.setItem(keyOf(item), JSON.stringify(draft));
}

export function dropDraft(item) {
  drafts.delete(item);
  shelf?.storage.removeItem(keyOf(item));
}

// joined has the earlier draft's text before the later one's. Either may be missing.
const joined = (earlier, later, between) =>
  earlier && later ? {was: earlier.was, text: earlier.text + between + later.text} : earlier ?? later;

// takeUpDrafts is called when it is known who is rating. What was typed until then goes to that rater.
export function takeUpDrafts() {
  const typed = new Map(shelf?.rater ? [] : drafts);
  // What is typed while the page loads goes on from where the page before it stopped.
  const between = shelf ? '\n' : '';
  for (const item of typed.keys()) dropDraft(item);
  drafts.clear();
  const rater = raterName().toLowerCase();
  const prefix = JSON.stringify([page.session.store, page.session.task, rater, 'note']);
  shelf = {rater, prefix, storage: rater ? localStorage : sessionStorage};
  for (const key of Object.keys(shelf.storage).filter(stored => stored.startsWith(prefix))) {
    const [item] = key.slice(prefix.length).split(' ');
    const kept = JSON.parse(shelf.storage.getItem(key));
    shelf.storage.removeItem(key);
    keepDraft(item, joined(draftOf(item), kept, '\n'));
  }
  for (const [item, draft] of typed) keepDraft(item, joined(draftOf(item), draft, between));
}
