// These come from the URL that the CLI prints. They are stored for reloads and new tabs, and removed from the address bar.
const given = new URLSearchParams(location.search);
for (const name of ["key", "namespace"]) {
  const value = given.get(name);
  if (value !== null) localStorage.setItem(name, value);
}
history.replaceState(null, "", location.pathname + location.hash);

export const KEY = localStorage.getItem("key") ?? "";
export const FIRST_NAMESPACE = localStorage.getItem("namespace") ?? "";
