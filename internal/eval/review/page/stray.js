// Words that are typed outside a field. Single letters are commands here, so such words would be a run of verdicts.

import {$, busy, pause} from './dom.js';

// breath is the milliseconds without a key after which the typing is taken to be over.
const breath = 1000;
let waits = 0;

export const isTypingStray = () => waits > 0;

export async function ignoreTyping({quietly = false} = {}) {
  waits++;
  $('stray').hidden = quietly;
  await busy(pause(breath).then(() => waits--));
}

export function hideStrayHint() {
  $('stray').hidden = true;
}
