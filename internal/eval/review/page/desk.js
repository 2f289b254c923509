// What the server does not know yet, by item: a note that is not saved, and whose labels this rater has been shown.
//
// It is kept for a folder, a task and a rater, and outlives the tab. Until there is a name it is this tab's alone.

import {page, raterName} from './state.js';

class Drawer {
  constructor(kind, rater) {
    this.storage = rater ? localStorage : sessionStorage;
    this.prefix = JSON.stringify([page.session.store, page.session.task, rater.toLowerCase(), kind]);
  }

  get(item) {
    return JSON.parse(this.storage.getItem(this.prefix + item));
  }

  set(item, value) {
    this.storage.setItem(this.prefix + item, JSON.stringify(value));
  }

  delete(item) {
    this.storage.removeItem(this.prefix + item);
  }

  items() {
    const keys = Object.keys(this.storage).filter(key => key.startsWith(this.prefix));
    return keys.map(key => key.slice(this.prefix.length));
  }
}

export const drafts = (rater = raterName()) => new Drawer('draft', rater);

const othersSeen = (rater = raterName()) => new Drawer('others', rater);

export function recordSeen(item, raters) {
  if (raters.length > 0) othersSeen().set(item, [...new Set([...othersSeen().get(item) ?? [], ...raters])]);
}

// sawOthers leaves out the rater's own labels, which are shown as another's until there is a name.
export const sawOthers = (item, rater) => (othersSeen(rater).get(item) ?? []).some(name => name !== rater);

// adoptNameless gives the rater what was typed and seen in this tab before there was a name.
export function adoptNameless() {
  for (const item of drafts('').items()) {
    drafts().set(item, drafts('').get(item));
    drafts('').delete(item);
  }
  for (const item of othersSeen('').items()) {
    recordSeen(item, othersSeen('').get(item));
    othersSeen('').delete(item);
  }
}
