import { expect, it } from 'vitest';
import { createKeyedListeners } from './keyed-listeners.ts';

it('tells only the listeners of a key, or all of them', () => {
  const listeners = createKeyedListeners();
  const heard: string[] = [];
  for (const key of ['a', 'b']) listeners.add(key, () => heard.push(key));
  listeners.notify('b');
  listeners.notify('c');
  listeners.notifyAll();
  expect(heard).toEqual(['b', 'a', 'b']);
});

it('keeps a function that was added twice until both are cancelled', () => {
  const listeners = createKeyedListeners();
  let calls = 0;
  const listener = () => calls++;
  const cancelFirst = listeners.add('a', listener);
  const cancelSecond = listeners.add('a', listener);
  cancelFirst();
  cancelFirst();
  listeners.notify('a');
  expect(calls).toBe(1);
  cancelSecond();
  listeners.notify('a');
  expect(calls).toBe(1);
});
