// Helpers for the document. Text gets into it through textContent, or in HTML that the server has escaped.

export const $ = id => document.getElementById(id);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

const numbers = new Intl.NumberFormat('en');
export const count = number => numbers.format(number);

export function element(tag, text = '', properties = {}) {
  return Object.assign(document.createElement(tag), {textContent: text}, properties);
}

export const isField = node => node.matches('input, select, textarea');

export const pause = milliseconds => new Promise(resume => { setTimeout(resume, milliseconds); });

let pending = 0;

// busy marks the page as unsettled until the work is done.
export async function busy(work) {
  pending++;
  document.body.ariaBusy = true;
  try {
    return await work;
  } finally {
    pending--;
    document.body.ariaBusy = pending > 0;
  }
}

const faults = new Map();

// setFault shows what is wrong with one thing, such as the connection, until it is set to no message.
export function setFault(thing, message = '') {
  faults.set(thing, message);
  const text = [...faults.values()].filter(Boolean).join(' ');
  if (text !== $('error').textContent) Object.assign($('error'), {textContent: text, hidden: !text});
}

export const faultOf = thing => faults.get(thing) ?? '';

export function setStatus(text) {
  $('status').textContent = text;
}
