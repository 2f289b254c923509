// Requests to the server. Each names the study that this page was loaded for.

import {setFault} from './dom.js';
import {page} from './state.js';

const unknown = 404;
const otherStudy = 409;

// Unreachable is a request that got no reply. It is already on show, and has no message of its own.
export class Unreachable extends Error {}

// Refusal is a request that the server would refuse again.
export class Refusal extends Error {}

export class UnknownItem extends Refusal {}

async function request(path, {headers, ...options}) {
  let response, body;
  try {
    headers = {...headers, 'Flawgraft-Study': page.session?.study ?? ''};
    response = await fetch(`api/${path}`, {...options, headers});
    body = await response.text();
  } catch (error) {
    if (error.name === 'AbortError') throw error;
    setFault('connection', 'flawgraft review does not answer. This page goes on when it is back.');
    throw new Unreachable();
  }
  setFault('connection');
  if (response.ok) return JSON.parse(body);
  if (response.status === otherStudy) return startAfresh(options.method === 'POST');
  if (response.status === unknown) throw new UnknownItem(body);
  throw response.status < 500 ? new Refusal(body) : new Error(body);
}

// startAfresh never returns. What is on the screen may be just what the new study hides.
function startAfresh(wasSaving) {
  document.body.hidden = true;
  sessionStorage.notice ??= 'The review was started again with other samples or options, so this page was reloaded.' +
    (wasSaving ? ' Your last answer was not saved.' : '');
  location.reload();
  return new Promise(() => {});
}

export function ask(path, query = {}, signal = undefined) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return request(`${path}?${new URLSearchParams(given)}`, {signal});
}

export function send(path, value) {
  return request(path, {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify(value)});
}
