import { expect, test } from "vitest";
import { shortened } from "./names";

test.each([
  ["game::physics::step", 19, "game::physics::step"],
  ["game::physics::step", 14, "physics::step"],
  ["std::vector<std::pair<int, int>>::push_back(int const&)", 20, "vector::push_back"],
  ["<game::World as core::ops::Drop>::drop", 12, "Drop::drop"],
  ["game::spawn::{{closure}}", 8, "spawn::{{closure}}"],
  ["[libc.so.6]", 4, "[libc.so.6]"],
])("%s in %i characters is %s", (name, room, expected) => {
  expect(shortened(name, (text) => text.length <= room)).toBe(expected);
});
