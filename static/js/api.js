// Calling the REST API as the signed-in user.

// From the cookie, not the page: signing in again replaces it.
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";

/** The reply, or null for 204. What it throws has a message to show. */
export async function post(url, body = {}) {
  let response;
  try {
    response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
      body: JSON.stringify(body),
    });
  } catch {
    throw new Error(gettext("The server cannot be reached. Your work is still here."));
  }
  if (response.status === 204) return null;
  if (response.status === 401) {
    throw new Error(gettext("You are signed out. Sign in from another tab, then try again."));
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  const details = reply?.errors?.map((error) => error.detail).join(" ");
  throw new Error(details || gettext("The server had an error. Your work is still here."));
}
