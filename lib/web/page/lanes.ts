/** Lays out a graph of steps as rows with lanes beside them, as `git log --graph` does. */

export interface GraphNode {
  readonly id: string;
  readonly needs: readonly string[];
}

/** One step, and the lines in its row. Lanes are counted from 0. */
export interface Row<Node> {
  readonly node: Node;
  readonly lane: number;
  /** The lanes of the steps that it needs. */
  readonly from: readonly number[];
  /** The lanes that go on past it. */
  readonly through: readonly number[];
  /** Whether a later step needs it. */
  readonly goesOn: boolean;
}

/** Each step comes after those that it needs, and otherwise keeps its place. */
export function layOut<Node extends GraphNode>(nodes: readonly Node[]): Row<Node>[] {
  const ordered = inOrder(nodes);
  const lastUser = new Map(ordered.flatMap(({ id, needs }) => needs.map((need) => [need, id])));
  /** The step whose line is in each lane. */
  const lanes: (string | undefined)[] = [];
  return ordered.map((node) => {
    const from = node.needs.map((need) => lanes.indexOf(need)).filter((lane) => lane >= 0);
    for (const lane of from) if (lastUser.get(lanes[lane]!) === node.id) lanes[lane] = undefined;
    const through = lanes.flatMap((owner, lane) => owner === undefined ? [] : [lane]);
    const lane = lanes.includes(undefined) ? lanes.indexOf(undefined) : lanes.length;
    const goesOn = lastUser.has(node.id);
    lanes[lane] = goesOn ? node.id : undefined;
    return { node, lane, from, through, goesOn };
  });
}

function inOrder<Node extends GraphNode>(nodes: readonly Node[]): Node[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const ordered = new Set<Node>();
  const entered = new Set<Node>();
  // A chain may be too long for recursion.
  for (const stack = nodes.toReversed(); stack.length > 0;) {
    const node = stack.at(-1)!;
    if (entered.has(node)) ordered.add(stack.pop()!);
    else {
      entered.add(node);
      stack.push(...node.needs.flatMap((need) => byId.get(need) ?? []).reverse());
    }
  }
  return [...ordered];
}
