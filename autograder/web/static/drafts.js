// What is typed into a form stays in the browser's storage until the server has saved it.
{
  const prefix = `${document.querySelector("main").dataset.folder}/`;
  const forms = [...document.querySelectorAll("form[data-draft]")];
  const address = new URL(location);

  if (address.searchParams.has("saved")) {
    localStorage.removeItem(prefix + address.searchParams.get("saved"));
    // Coming back to this address must not remove a later draft.
    address.searchParams.delete("saved");
    history.replaceState(null, "", address);
  }

  const noteOn = (key, discarded) => {
    const note = document.querySelector("#draft").content.firstElementChild.cloneNode(true);
    note.querySelector("button").addEventListener("click", () => {
      localStorage.removeItem(key);
      note.remove();
      discarded?.();
    });
    return note;
  };

  for (const form of forms) {
    const key = prefix + form.dataset.draft;
    const fields = [...form.querySelectorAll("[name=points], [name=comment], [name=reason]")];
    const { view } = form.elements;
    const refused = "unsaved" in form.dataset;
    const keep = () => {
      if (fields.some((field) => field.value !== (refused ? "" : field.defaultValue))) {
        const typed = fields.map((field) => field.value);
        const question = form.elements.question.value;
        localStorage.setItem(key, JSON.stringify({ question, typed, view: view.value, path: location.pathname }));
      } else {
        localStorage.removeItem(key);
      }
    };
    const draft = JSON.parse(localStorage.getItem(key));
    if (refused) {
      keep();
    } else if (draft) {
      const shown = view.value;
      fields.forEach((field, index) => (field.value = draft.typed[index]));
      // The draft hides any mark given since. With the old view, saving over one is a conflict.
      view.value = draft.view;
      form.prepend(noteOn(key, () => (form.reset(), (view.value = shown))));
    }
    form.addEventListener("input", keep);
    form.addEventListener("submit", keep);
  }

  for (const key of Object.keys(localStorage)) {
    if (!key.startsWith(prefix) || forms.some((form) => prefix + form.dataset.draft === key)) continue;
    const { question, typed, path } = JSON.parse(localStorage.getItem(key));
    const link = document.createElement("a");
    link.href = path + new URL(document.querySelector("nav a").href).search;
    link.textContent = `${question}: ${typed.filter(Boolean).join(" · ")}`;
    const note = noteOn(key);
    note.querySelector("span").append(" ", link);
    document.querySelector("main").before(note);
  }
}
