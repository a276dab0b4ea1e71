// Marking by keyboard. The points field takes only numbers, so there letters are commands.
const form = document.querySelector("form.marks");

if (form) {
  const { points, comment } = form.elements;
  const focusPoints = () => {
    points.focus({ preventScroll: true });
    points.select();
  };
  const edited = () => [points, comment].some((field) => field.value !== field.defaultValue);
  let saving = false;

  form.addEventListener("submit", () => (saving = true));
  window.addEventListener("beforeunload", (event) => {
    if (edited() && !saving) event.preventDefault();
  });

  form.addEventListener("click", ({ target }) => {
    const saved = target.closest("[data-comment]")?.dataset;
    if (!saved) return;
    if (!comment.value.includes(saved.comment)) {
      comment.value = [comment.value.trim(), saved.comment].filter(Boolean).join("\n\n");
    }
    points.value ||= saved.points;
    focusPoints();
  });

  document.addEventListener("keydown", (event) => {
    const typing = event.target === comment;
    if (event.isComposing) return;
    if (event.key === "Escape") {
      focusPoints();
    } else if (event.key === "Enter" && (event.target === points || (typing && !event.shiftKey))) {
      event.preventDefault();
      // A key that is held down must not go on to mark the next answer.
      if (!event.repeat) form.requestSubmit();
    } else if (!typing && /^[a-z]$/.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
      event.preventDefault();
      document.querySelector(`[data-key="${event.key}"]`)?.click();
    }
  });

  focusPoints();
}
