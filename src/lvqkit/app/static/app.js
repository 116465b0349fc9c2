// What htmx does not do by itself.
"use strict";

const trouble = document.getElementById("trouble");
const draft = document.getElementById("draft");

function say(text) {
  trouble.textContent = text;
  trouble.hidden = !text;
  if (text) trouble.scrollIntoView();
}

// The cookie holds the token from now on.
if (new URLSearchParams(location.search).has("token")) history.replaceState(null, "", location.pathname);

document.addEventListener("change", (event) => {
  // The parts of a pair make one answer, which waits for a button.
  if (event.target.matches("fieldset.pair > *")) event.stopPropagation();
  if (event.target.type !== "file") return;
  const most = Number(document.body.dataset.mostBytes);
  if ([...event.target.files].reduce((sum, file) => sum + file.size, 0) > most) {
    event.stopPropagation();
    event.target.value = "";
    say(`That is more than the limit of ${most.toLocaleString("en")} bytes (LVQKIT_MAX_BYTES).`);
  } else if (event.target.form.id === "open") {
    event.target.form.requestSubmit();
  }
}, true);

// A file that misses the box would replace the page.
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  const input = document.getElementById("files");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  if (!input) return;
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});

// An answer that is on its way would overwrite what is being typed.
draft?.addEventListener("input", () => htmx.trigger(draft, "htmx:abort"));
// Pressing a button leaves the box that was typed in. To read the form then would move the button from under the pointer.
draft?.addEventListener("htmx:beforeRequest", (event) => {
  if (draft.querySelector("button:active")) event.preventDefault();
});
// A pressed button sends all that was entered, so an answer on its way is out of date.
draft?.addEventListener("submit", () => {
  htmx.trigger(draft, "htmx:abort");
  draft.classList.add("htmx-request");
});
window.addEventListener("pageshow", () => draft?.classList.remove("htmx-request"));
if (draft?.hasAttribute("data-refused")) draft.querySelector(".message.error, .message.question")?.focus();

let unfolded = [];
document.addEventListener("htmx:beforeSwap", () => {
  unfolded = [...document.querySelectorAll("details[id][open]")].map((fold) => fold.id);
});
document.addEventListener("htmx:afterSwap", () => {
  say("");
  for (const id of unfolded) document.getElementById(id)?.setAttribute("open", "");
});
document.addEventListener("htmx:sendError", () => say("The app does not answer. If it was stopped, start lvqkit app again: your studies are kept."));
document.addEventListener("htmx:responseError", (event) => {
  const page = new DOMParser().parseFromString(event.detail.xhr.responseText, "text/html");
  say((page.querySelector("main .message") ?? page.body).textContent);
});

// The report is as high as its content, so that the page has one scroll bar.
const report = document.querySelector("iframe");
function fitReport() {
  const page = report.contentDocument.documentElement;
  new ResizeObserver(() => { report.style.height = `${page.offsetHeight + 2}px`; }).observe(page);
}
report?.addEventListener("load", fitReport);
if (report?.contentDocument?.readyState === "complete") fitReport();
