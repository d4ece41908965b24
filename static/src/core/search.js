// What the page's search fields mean by a match.

/** A test of whether a text has every word of `query`, in any order and case. */
export function matcher(query) {
  const words = query.toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}
