// The tab's storage. Some private modes refuse it; things then live only until a reload.

const inMemory = new Map();

export function restore(key) {
  try {
    return inMemory.get(key) ?? JSON.parse(sessionStorage.getItem(key)) ?? [];
  } catch {
    return [];
  }
}

export function store(key, list) {
  inMemory.set(key, list);
  try {
    sessionStorage.setItem(key, JSON.stringify(list));
  } catch {}
}

export function forgetAll() {
  inMemory.clear();
  try {
    sessionStorage.clear();
  } catch {}
}
