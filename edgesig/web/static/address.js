// The cookie holds the secret now, so it leaves the address bar, where anyone could read it.
{
  const address = new URL(location);
  address.pathname = document.currentScript.dataset.path;
  address.searchParams.delete("secret");
  history.replaceState(null, "", address);
}
