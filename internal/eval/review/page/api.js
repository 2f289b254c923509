// Requests to the server. Each names the study that this page was loaded for, and who is rating.

import {setFault} from './dom.js';
import {page, raterName} from './state.js';

const unknown = 404;
const otherStudy = 409;
// patience is the milliseconds after which a save is taken to have got no reply.
const patience = 30000;

// Unreachable is a request that got no reply, though the server may have acted on it. It is already on show, and has
// no message of its own.
export class Unreachable extends Error {}

// Refusal is a request that the server has not acted on.
export class Refusal extends Error {}

export class UnknownItem extends Refusal {}

// Restarted says that the server now has another study, and whether that isBlind. review.js tells the rater.
export class Restarted extends Refusal {}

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
  if (response.status === otherStudy) {
    throw Object.assign(new Restarted(), {isBlind: response.headers.get('Flawgraft-Blind') === 'true'});
  }
  setFault('connection');
  if (response.ok) return JSON.parse(body);
  if (response.status === unknown) throw new UnknownItem(body);
  throw response.status < 500 ? new Refusal(body) : new Error(body);
}

export function ask(path, query = {}, signal = undefined) {
  const given = Object.entries({rater: raterName() || undefined, ...query}).filter(([, value]) => value !== undefined);
  return request(`${path}?${new URLSearchParams(given)}`, {signal});
}

export function send(path, value) {
  const headers = {'Content-Type': 'application/json'};
  return request(path, {method: 'POST', headers, body: JSON.stringify(value), signal: AbortSignal.timeout(patience)});
}

let lastInTurn = Promise.resolve();

// inTurn does some work after all that was given to it before, so that saves and changes of rater keep their order.
export function inTurn(work) {
  const result = lastInTurn.then(work);
  lastInTurn = result.catch(() => {}); // the caller reports it
  return result;
}
