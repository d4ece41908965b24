// What the page's search fields mean by a match.

/** Folds case, hyphens and British spellings. The result need not be a word: both sides are folded. */
const folded = (text) => text.toLowerCase().replaceAll("-", " ").replaceAll("z", "s").replaceAll("our", "or");

/** A test of whether a text has every word of `query`, in any order. */
export function matcher(query) {
  const words = folded(query).split(/\s+/);
  return (text) => words.every((word) => folded(text).includes(word));
}
