// Put a page that has fully arrived in the place of this one.
// Had the browser gone to fetch it, a lost connection would have shown the browser's own error.

const styleOf = (page) => page.querySelector("link[rel=stylesheet]")?.getAttribute("href");

// Null for anything but a participant's page, such as a proxy's error or a hotel's login.
export function parsePage(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  return styleOf(page)?.includes("/participation/") ? page : null;
}

// False if the page is of another release, and so has to be loaded with its own scripts.
export function turnTo(page) {
  if (styleOf(page) !== styleOf(document)) {
    location.replace(location.pathname);
    return false;
  }
  document.title = page.title;
  for (const name of ["lang", "dir"]) document.documentElement[name] = page.documentElement[name];
  document.body.className = page.body.className;
  document.body.innerHTML = page.body.innerHTML;
  history.replaceState(null, "", location.pathname); // Not a new entry: there is no going back.
  scrollTo(0, 0);
  const start = document.querySelector("[autofocus]") ?? document.querySelector("h1");
  start.tabIndex = -1;
  start.focus();
  return true;
}
