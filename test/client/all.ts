/** Every item of a list. Node 20 has no `Array.fromAsync`. */
export async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}
