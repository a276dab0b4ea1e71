// Marking by keyboard. The points field takes only numbers, so there letters are commands.
const form = document.querySelector("form.marks");

if (form) {
  const { points, comment } = form.elements;
  const focusPoints = () => {
    points.focus({ preventScroll: true });
    points.select();
  };
  // The points that reused comments filled in. Points that the marker typed are never changed.
  let suggested = null;

  // Leaving by the menu frees this answer for other markers. Opening a new tab does not.
  document.querySelector("nav").addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    link.search += `&leaving=${new URL(form.action).searchParams.get("tab")}`;
  });

  form.addEventListener("click", ({ target }) => {
    const saved = target.closest("[data-comment]")?.dataset;
    if (!saved) return;
    if (!comment.value.includes(saved.comment)) {
      comment.value = [comment.value.trim(), saved.comment].filter(Boolean).join("\n\n");
      if (points.value === suggested && saved.points) {
        const left = Number(suggested) - (form.dataset.most - saved.points);
        suggested = points.value = String(Math.max(0, Number(left.toFixed(5))));
      }
    }
    if (!points.value && saved.points) suggested = points.value = saved.points;
    form.dispatchEvent(new Event("input"));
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
      if (!event.repeat) form.elements.save.click();
    } else if (!typing && /^[a-z]$/.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
      event.preventDefault();
      document.querySelector(`[data-key="${event.key}"]`)?.click();
    }
  });

  focusPoints();
}
