import { render } from "../vendor/lit-html.js";
import { request, session } from "../api.js";
import { alert, html, nothing } from "../ui.js";

const refusals = {
  unauthenticated: "That token is not right.",
  forbidden: "That is the shop's token. The console needs the admin's or the viewer's.",
};

export default function login(root, done) {
  async function submit(event) {
    event.preventDefault();
    const { token, operator } = event.target.elements;
    const given = { token: token.value.trim(), name: operator.value.trim() };
    try {
      session.start({ ...given, ...(await request("GET", "whoami", { login: given })) });
    } catch (error) {
      return draw(refusals[error.code] ?? error.message);
    }
    done();
  }

  const draw = (error) => render(html`
    <main class="login">
      <form class="card" @submit=${submit}>
        <h1 class="brand"><img src="static/icon.svg" alt="">Sluice</h1>
        <label class="field">
          <span>Token</span><input name="token" type="password" autocomplete="current-password" pattern="[ -~]*" required autofocus>
          <small>SLUICE_ADMIN_TOKEN, or SLUICE_VIEWER_TOKEN to only look. It stays in this tab.</small>
        </label>
        <label class="field">
          <span>Your name</span><input name="operator" autocomplete="username" maxlength="60">
          <small>Optional. It goes into the log of changes.</small>
        </label>
        ${error ? alert(error) : nothing}
        <button class="solid">Log in</button>
      </form>
    </main>`, root);
  draw();
}
