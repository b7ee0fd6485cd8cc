import { csrfToken } from "./api.js";
import { byId } from "./page.js";

SwaggerUIBundle({
  domNode: byId("routes"),
  url: byId("routes").dataset.schema,
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
  // So that "Try it out" works for whoever is signed in, with no token.
  requestInterceptor: (request) => {
    if (!request.headers.Authorization) request.headers["X-CSRFToken"] = csrfToken();
    return request;
  },
});
