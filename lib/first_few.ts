/** The first `most` of `items`, and how many more there are, such as "a, b and 3 more". */
export function firstFew(
  items: readonly string[],
  most: number,
  { separator = ", ", beforeRest = " " } = {},
): string {
  const rest = items.length > most ? `${beforeRest}and ${items.length - most} more` : "";
  return items.slice(0, most).join(separator) + rest;
}
