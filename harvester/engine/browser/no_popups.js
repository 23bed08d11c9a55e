// As a pop-up blocker does. A new window would make its first request before any rule could be applied to it.
(() => {
  const namesFrame = (name) => document.querySelector(`:is(iframe, frame)[name="${CSS.escape(name)}"]`);
  const opensWindow = (name) => !/^_(self|parent|top)$/i.test(name) && !namesFrame(name);
  const open = window.open.bind(window);
  window.open = (url, name, features) => (opensWindow(name || "_blank") ? null : open(url, name, features));
  const refuse = (event) => {
    const source = event.type === "click" ? event.target.closest?.("a[target], area[target]") : event.target;
    const name = source?.getAttribute?.("target");
    if (name && opensWindow(name)) event.preventDefault();
  };
  addEventListener("click", refuse, true);
  addEventListener("submit", refuse, true);
})();
