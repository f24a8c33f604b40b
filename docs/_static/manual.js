// Folds each section of the sidebar, except the one that holds this page.
for (const caption of document.querySelectorAll(".sidebar-tree .caption")) {
  const pages = caption.nextElementSibling;
  const section = document.createElement("details");
  const summary = document.createElement("summary");
  summary.className = "caption";
  summary.textContent = caption.textContent;
  section.open = pages.classList.contains("current");
  caption.replaceWith(section);
  section.append(summary, pages);
}
