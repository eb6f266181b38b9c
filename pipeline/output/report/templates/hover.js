// Shows a mark's <title> at once. Without scripts, the browser shows it in its own time.
const tip = document.getElementById("tip");
for (const title of document.querySelectorAll("svg title")) {
  title.parentNode.dataset.tip = title.textContent.trim();
  title.remove();
}
for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, ({ target, clientX, clientY }) => {
    const text = target.dataset?.tip;
    tip.hidden = !text;
    if (!text) return;
    tip.textContent = text;
    const place = (at, size, room) => Math.max(4, at + size + 20 > room ? at - size - 14 : at + 14);
    tip.style.left = place(clientX, tip.offsetWidth, document.documentElement.clientWidth) + "px";
    tip.style.top = place(clientY, tip.offsetHeight, innerHeight) + "px";
  });
}
addEventListener("scroll", () => (tip.hidden = true));
