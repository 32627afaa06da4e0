// The admin API. The token lives in this tab's sessionStorage and travels in a header.
// There is no cookie, so another site cannot make the browser act for the operator.

const timeoutMs = 10_000;

export const session = {
  get: () => JSON.parse(sessionStorage.getItem("sluice")),
  start: (login) => sessionStorage.setItem("sluice", JSON.stringify(login)),
  end() {
    sessionStorage.removeItem("sluice");
    location.reload();
  },
};

export const mayChange = () => session.get()?.role === "admin";

// request returns the answer's JSON, or throws an error with the refusal's code and words.
export async function request(method, path, { body, headers, login = session.get(), slow = false } = {}) {
  let response, answer;
  try {
    response = await fetch(`v1/${path}`, {
      method,
      body: JSON.stringify(body),
      headers: {
        Authorization: `Bearer ${login.token}`,
        "Sluice-Operator": encodeURIComponent(login.name),
        "Content-Type": "application/json",
        ...headers,
      },
      signal: slow ? null : AbortSignal.timeout(timeoutMs),
    });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    const doubt = method === "GET" ? "" : " The change may have been made: look before you try again.";
    throw new Error(`The admin API does not answer.${doubt}`);
  }
  if (response.ok) return answer;
  if (response.status === 401 && session.get()) session.end();
  throw Object.assign(new Error(answer.detail || answer.title), { code: answer.code });
}

// query spells the parameters that have a value.
export const query = (params) => `?${new URLSearchParams(Object.entries(params).filter(([, value]) => value))}`;

export const get = (path, params = {}) => request("GET", path + query(params));
export const post = (path, body) => request("POST", path, { body });
export const patch = (path, body) => request("PATCH", path, { body });
export const salePath = (id) => `sales/${encodeURIComponent(id)}`;
