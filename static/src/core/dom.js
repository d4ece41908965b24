// Two shorthands for working with the document.

export const byId = (id) => document.getElementById(id);

/** A new element. Text among its children stays text. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
