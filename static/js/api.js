// Calling the REST API as the signed-in user.

// From the cookie, not the page: signing in again replaces it.
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";

/** The status, and the reply: null for 204. What it throws has a message to show. */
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
  const { status } = response;
  if (status === 204) return { status, reply: null };
  if (status === 401) {
    throw new Error(gettext("You are signed out. Sign in from another tab, then try again."));
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return { status, reply };
  const details = reply?.errors?.map((error) => error.detail).join(" ");
  const message = details || gettext("The server had an error. Your work is still here.");
  throw new Error(message, { cause: reply?.errors?.[0].code });
}
