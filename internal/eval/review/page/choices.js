// The choices of the filters, each with the number of samples that it would leave.

import {ask} from './api.js';
import {$, count} from './dom.js';
import {page} from './state.js';

// counted is the list that the counts are for, or have been asked for.
let counted = null;
let counting = new AbortController();

// showChoices changes options in place, since their list may be open.
function showChoices(choices) {
  for (const [name, offered] of Object.entries(choices)) {
    const select = $('filters').elements[name];
    const {value} = select;
    const options = new Map([...select.options].map(option => [option.value, option]));
    for (const [index, choice] of (offered ?? []).entries()) {
      const option = options.get(choice.value) ?? new Option('', choice.value);
      option.text = `${choice.title} (${count(choice.count)})`;
      if (select.options[index + 1] !== option) select.add(option, index + 1);
    }
    select.value = value;
    select.disabled = select.options.length === 1;
  }
}

// countChoices is not waited for, since the counts need the whole file.
export async function countChoices() {
  const {list} = page;
  if (list === counted || list?.view.tab !== 'browse') return;
  counting.abort();
  [counted, counting] = [list, new AbortController()];
  try {
    const choices = await ask('choices', list.view.filters, counting.signal);
    if (list === page.list) showChoices(choices);
  } catch {
    if (list === counted) counted = null; // the next pulse asks again
  }
}
