import { useEffect, useState } from "preact/hooks";
import { latestOnly } from "../api/latest";
import { type Tip, TipContent } from "../shell/Tooltip";
import type { Picked } from "../state/item";
import { describe } from "../timeline/rows/items";

const enqueue = latestOnly();

/** All that an item's tooltip says, to keep and to copy. */
export function ItemDetails({ item }: { item: Picked }) {
  const [tip, setTip] = useState<Tip>();
  useEffect(() => enqueue(async () => setTip(await describe(item))), [item]);
  return tip ? <TipContent tip={tip} whole /> : null;
}
