// The page as it now stands, as one piece of HTML: shadow trees and the given frames' bodies are written in place.
(frames) => {
  const framed = new Map(frames);
  const hasShadow = [...document.querySelectorAll("*")].some((element) => element.shadowRoot);
  // What a script sets on a control is not in the markup. What a visitor may type, such as a password, is left out.
  const isFixed = (input) => (input.readOnly || input.disabled) && !["password", "hidden"].includes(input.type);
  const hasState = [...document.querySelectorAll("input, option")].some((control) =>
    control.localName === "option"
      ? control.selected !== control.defaultSelected && !(control.selected && control.index === 0)
      : control.checked !== control.defaultChecked || (isFixed(control) && control.value !== control.defaultValue));
  if (!framed.size && !hasShadow && !hasState) return document.documentElement.outerHTML.toWellFormed();

  // Nothing loads or runs in a document that has no window.
  const inert = document.implementation.createHTMLDocument("");
  const flatten = (node) => {
    if (framed.has(node)) {
      const [html, address] = framed.get(node);
      const frame = inert.createElement("div");
      frame.innerHTML = html;
      frame.querySelectorAll("title, meta, link, base").forEach((element) => element.remove());
      for (const image of frame.querySelectorAll("img[src]"))
        if (URL.canParse(image.getAttribute("src"), address)) image.src = new URL(image.getAttribute("src"), address);
      for (const name of ["id", "class"]) if (node.hasAttribute(name)) frame.setAttribute(name, node.getAttribute(name));
      frame.dataset.frame = address;
      return frame;
    }
    const copy = node.localName === "frameset"
      ? inert.createElement(node === document.body ? "body" : "div")
      : inert.importNode(node, false);
    if (node instanceof HTMLOptionElement) copy.toggleAttribute("selected", node.selected);
    if (node instanceof HTMLInputElement) {
      copy.toggleAttribute("checked", node.checked);
      if (isFixed(node)) copy.setAttribute("value", node.value);
    }
    const slotted = node.localName === "slot" ? node.assignedNodes() : [];
    for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes) copy.appendChild(flatten(child));
    return copy;
  };
  return flatten(document.documentElement).outerHTML.toWellFormed();
}
