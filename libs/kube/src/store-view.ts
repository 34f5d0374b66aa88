import type { Store } from './store.ts';

/** A store that can be read and followed, but has no indexes. */
export type StoreView<T> = Omit<Store<T>, 'index'>;

/** Shows what a store keeps in another form, which is made whenever it is asked for. */
export function viewStore<Kept, Shown>(store: Store<Kept>, show: (kept: Kept) => Shown): StoreView<Shown> {
  // Every listener is told of a change in turn, and they share the forms that were made for the first.
  let last: { kept: (Kept | undefined)[]; shown: (Shown | undefined)[] } = { kept: [], shown: [] };
  const ifAny = (kept: Kept | undefined): Shown | undefined => (kept === undefined ? undefined : show(kept));
  return {
    get: (name) => ifAny(store.get(name)),
    values: () => Iterator.from(store.values()).map(show),
    subscribe: (listener) =>
      store.subscribe((key, ...kept) => {
        if (kept.some((one, at) => one !== last.kept[at])) last = { kept, shown: kept.map(ifAny) };
        listener(key, last.shown[0], last.shown[1]);
      }),
    onHealth: (listener) => store.onHealth(listener),
    get synced() {
      return store.synced;
    },
    get fresh() {
      return store.fresh;
    },
    get error() {
      return store.error;
    },
    close: () => {
      store.close();
    },
  };
}
