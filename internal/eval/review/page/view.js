// A view is {tab, filters, item, number}, and the address holds all of it: #browse?cwe=CWE-476&item=0f3a…&number=12.

import {$} from './dom.js';
import {page, raterName} from './state.js';

const filterNames = [...$('filters').elements].map(control => control.name).filter(Boolean);

export function currentView() {
  const [, name, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const asked = ['browse', 'figures'].includes(name) ? name : 'label';
  const tab = page.session?.blind ? 'label' : asked;
  const values = new URLSearchParams(tab === asked ? query : '');
  const filters = [...values].filter(([key, value]) => tab === 'browse' && filterNames.includes(key) && value);
  return {
    tab,
    filters: Object.fromEntries(filters),
    item: values.get('item') || undefined,
    number: Number(values.get('number')) || undefined,
  };
}

export function addressOf({tab, filters = {}, item, number}) {
  const query = new URLSearchParams(Object.entries({...filters, item, number}).filter(([, value]) => value));
  return `#${tab}${query.size > 0 ? `?${query}` : ''}`;
}

// viewOf is a view at one of its rows, or at none if the row is {}.
export const viewOf = (view, row) => ({...view, item: row.item, number: row.number});

// listKey is the same for views that have the same list.
export const listKey = view => `${addressOf(viewOf(view, {}))} ${raterName()}`;

// setView changes the address, and leaves the screen to load. With replace, Back skips the view that it had.
export function setView(view, {replace = false} = {}) {
  const address = addressOf(view);
  if (address !== location.hash) history[replace ? 'replaceState' : 'pushState'](null, '', address);
}
