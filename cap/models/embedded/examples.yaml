# Model-written examples for the embedded model: an instruction, then one line for each step.
# The objects are those of SCENE in examples.py. An empty answer is a refusal.

# One object on or in another
put the pink block on the cyan block: put("pink block", on("cyan block"))
place the brown block in the gray bowl: put("brown block", inside("gray bowl"))
pick up the orange block and place it on the purple block: put("orange block", on("purple block"))
take the gray cube and drop it into the pink dish: put("gray block", inside("pink bowl"))
stack the purple block on top of the brown one: put("purple block", on("brown block"))
set the glue stick onto the white cylinder: put("glue stick", on("white cylinder"))
put peg 4 on peg 6: put("peg 4", on("peg 6"))
place peg 5 on top of peg 1: put("peg 5", on("peg 1"))
move cyan onto gray: put("cyan block", on("gray block"))
the brown block should end up on the pink block: put("brown block", on("pink block"))
put the gray bowl on the orange block: put("gray bowl", on("orange block"))
on the cyan block, put the orange block: put("orange block", on("cyan block"))
on top of the gray block place the purple block: put("purple block", on("gray block"))
onto the pink cube goes the brown cube: put("brown block", on("pink block"))
into the purple bowl, drop the pink block: put("pink block", inside("purple bowl"))
in the orange bowl put the cyan block: put("cyan block", inside("orange bowl"))
the brown bowl should contain the gray block: put("gray block", inside("brown bowl"))
fill the pink bowl with the orange block: put("orange block", inside("pink bowl"))
cover the purple block with the cyan block: put("cyan block", on("purple block"))
the gray block is to be covered by the pink block: put("pink block", on("gray block"))
top the orange block with the gray block: put("gray block", on("orange block"))
the pink block should have the gray block on it: put("gray block", on("pink block"))
under the gray block goes the purple block: put("gray block", on("purple block"))
put the brown block under the orange block: put("orange block", on("brown block"))
the cyan block goes underneath the pink block: put("pink block", on("cyan block"))
make sure the gray block is beneath the brown block: put("brown block", on("gray block"))
find the cyan bowl and put the purple block in it: put("purple block", inside("cyan bowl"))
take the pink block off the gray block: put("pink block", at("free spot"))
put the purple block down on the table: put("purple block", at("free spot"))
put the white cylinder in slot b of the tray: put("white cylinder", find("tray").slots["b"])

# Holding
pick up the cyan block: pick("cyan block")
lift the brown cube off the table and hold it: pick("brown block")
pick up the block nearest to the purple bowl: pick(nearest(find_all("block"), "purple bowl"))
grab the largest cylinder: pick(largest(find_all("cylinder")))
put the gray block in the pink bowl, then pick up the orange block: |
  put("gray block", inside("pink bowl"))
  pick("orange block")

# Places on the table
move the pink block to the top left corner: put("pink block", at("top left corner"))
place the gray block on the right side of the table: put("gray block", at("right side"))
pick up the brown block and put it in the middle: put("brown block", at("center"))
put the orange block to the left of the cyan bowl: put("orange block", beside("cyan bowl", "left"))
place the purple block a little to the right of the gray bowl: put("purple block", beside("gray bowl", "right", gap=0.03))
pick up the cyan block and place it a lot to the top of the brown bowl: put("cyan block", beside("brown bowl", "top", gap=0.1))
set the pink block behind the orange block: put("pink block", beside("orange block", "top"))
put the gray block below the purple bowl: put("gray block", beside("purple bowl", "bottom"))
put the brown block next to the purple block: put("brown block", beside("purple block", "left"))
to the right of the pink bowl, place the cyan block: put("cyan block", beside("pink bowl", "right"))
move the orange block 8 cm to the left: put("orange block", shifted(find("orange block"), "left", 0.08))
put the gray block between the pink bowl and the cyan bowl: put("gray block", between(find("pink bowl"), find("cyan bowl")))
move the purple block to the corner closest to the orange bowl: put("purple block", nearest_corner(find("orange bowl")))
pick up the pink block and place it in the corner farthest from the gray bowl: put("pink block", farthest_corner(find("gray bowl")))

# Choosing an object
move the block closest to the pink bowl to the bottom side: put(nearest(find_all("block"), "pink bowl"), at("bottom side"))
pick up the block farthest from the cyan bowl and place it on the top right corner: put(farthest(find_all("block"), "cyan bowl"), at("top right corner"))
put the block nearest to the gray bowl in the brown bowl: put(nearest(find_all("block"), "gray bowl"), inside("brown bowl"))
take the block that is farthest from the orange bowl and drop it in the pink bowl: put(farthest(find_all("block"), "orange bowl"), inside("pink bowl"))
place the block closest to the brown block on the cyan block: put(nearest(find_all("block"), "brown block"), on("cyan block"))
put the orange block in the nearest bowl: put("orange block", inside(nearest(find_all("bowl"), "orange block")))
put the purple block on the block farthest from the pink bowl: put("purple block", on(farthest(find_all("block"), "pink bowl")))
move the block to the left of the brown bowl to the top side: put(nearest(find_all("block"), beside("brown bowl", "left")), at("top side"))
pick up the block to the bottom of the orange bowl and place it on the right side: put(nearest(find_all("block"), beside("orange bowl", "bottom")), at("right side"))
put the block that is behind the cyan bowl in the bottom left corner: put(nearest(find_all("block"), beside("cyan bowl", "top")), at("bottom left corner"))
move the second block from the right to the top side: put(nth(find_all("block"), 2, "right"), at("top side"))
pick up the third block from the top and place it on the left side: put(nth(find_all("block"), 3, "top"), at("left side"))
put the leftmost block in the purple bowl: put(nth(find_all("block"), 1, "left"), inside("purple bowl"))
put the leftmost block on the rightmost block: put(nth(find_all("block"), 1, "left"), on(nth(find_all("block"), 1, "right")))
put the block on the right into the gray bowl: put(nth(find_all("block"), 1, "right"), inside("gray bowl"))
put the smallest block on the largest block: put(smallest(find_all("block")), on(largest(find_all("block"))))
stack the biggest cylinder on the smallest one: put(largest(find_all("cylinder")), on(smallest(find_all("cylinder"))))
drop the largest block into the cyan bowl: put(largest(find_all("block")), inside("cyan bowl"))
put the smallest block in the purple bowl: put(smallest(find_all("block")), inside("purple bowl"))
move the biggest block to the top side: put(largest(find_all("block")), at("top side"))
put the brown block on the smallest cylinder: put("brown block", on(smallest(find_all("cylinder"))))
put the gray block in the bowl of the same color: put("gray block", inside(find("bowl", color=find("gray block").color)))

# Groups
put all the blocks in the orange bowl: |
  for b in find_all("block"): put(b, inside("orange bowl"))
move every block to the bottom right corner: |
  for b in find_all("block"): put(b, at("bottom right corner"))
put the blocks in the bowls with matching colors: |
  for b in find_all("block"): put(b, inside(find("bowl", color=b.color)))
put each block in a bowl of a different color: |
  for b in find_all("block"): put(b, inside(other_color("bowl", b)))
put all the blocks in different corners: |
  for i, b in enumerate(find_all("block")): put(b, at(corners[i]))
move each cylinder to a corner of its own: |
  for i, b in enumerate(find_all("cylinder")): put(b, at(corners[i]))
put all blocks except the pink one in the cyan bowl: |
  for b in find_all("block", without="pink block"): put(b, inside("cyan bowl"))
move every block but the gray and brown ones to the left side: |
  for b in find_all("block", without=["gray block", "brown block"]): put(b, at("left side"))
put the purple block in the gray bowl and the other blocks in the pink bowl: |
  put("purple block", inside("gray bowl"))
  for b in find_all("block", without="purple block"): put(b, inside("pink bowl"))
put the cylinders in the brown bowl and the blocks in the tray: |
  for b in find_all("cylinder"): put(b, inside("brown bowl"))
  for b in find_all("block"): put(b, inside("tray"))
arrange all the blocks in a diagonal line: line_up(find_all("block"), "diagonal")
line up the pink, gray and cyan blocks in a row: line_up(["pink block", "gray block", "cyan block"], "horizontal")

# Towers
stack all the blocks: stack(find_all("block"))
stack all the blocks on the top right corner: stack(find_all("block"), base=at("top right corner"))
build a tower of the cylinders in the middle of the table: stack(find_all("cylinder"), base=at("center"))
stack all the blocks except the orange block: stack(find_all("block", without="orange block"))
stack all the blocks on the gray block: stack(find_all("block"), bottom="gray block")
make a tower of all the blocks with the cyan one on top: stack(find_all("block"), top="cyan block")
pile up the blocks with the brown block at the bottom: stack(find_all("block"), bottom="brown block")
stack all the blocks, with pink at the bottom and gray on top: stack(find_all("block"), bottom="pink block", top="gray block")
stack the blocks from largest to smallest: stack(find_all("block"), bottom=largest)
stack the blocks by size with the smallest on top: stack(find_all("block"), top=smallest)
stack the pink, cyan and brown blocks in that order: stack(bottom="pink block", middle="cyan block", top="brown block")
stack the gray, orange and purple blocks from bottom to top: stack(bottom="gray block", middle="orange block", top="purple block")
stack the cyan, purple and gray blocks from top to bottom: stack(top="cyan block", middle="purple block", bottom="gray block")
build a tower with brown at the bottom, pink in the middle and orange on top: stack(bottom="brown block", middle="pink block", top="orange block")
stack the orange, cyan and gray blocks with orange at the bottom and gray on top: stack(bottom="orange block", middle="cyan block", top="gray block")
make a tower with the purple block on top, the gray block in the middle and the pink block at the bottom: stack(top="purple block", middle="gray block", bottom="pink block")
"build a tower: orange first, then cyan, then gray": stack(bottom="orange block", middle="cyan block", top="gray block")
stack the brown block and the gray block in the top left corner: stack(bottom="brown block", top="gray block", base=at("top left corner"))
stack the pink block on the orange block on the cyan block: |
  put("pink block", on("orange block"))
  put("orange block", on("cyan block"))

# Several steps
put the cyan block on the brown block, then put the gray block on the cyan block: |
  put("cyan block", on("brown block"))
  put("gray block", on("cyan block"))
stack the purple block on the pink block and the orange block on top of that: |
  put("purple block", on("pink block"))
  put("orange block", on("purple block"))
stack orange on pink and then purple on top: |
  put("orange block", on("pink block"))
  put("purple block", on("orange block"))
before you put the cyan block on the pink block, put the pink block on the gray block: |
  put("cyan block", on("pink block"))
  put("pink block", on("gray block"))
put gray on brown, then cyan on top: |
  put("gray block", on("brown block"))
  put("cyan block", on("gray block"))
put the orange block in the pink bowl and the brown block in the purple bowl: |
  put("orange block", inside("pink bowl"))
  put("brown block", inside("purple bowl"))
put the gray and cyan blocks in the orange bowl: |
  put("gray block", inside("orange bowl"))
  put("cyan block", inside("orange bowl"))
drop the brown block in the gray bowl and move the cyan block to the top right corner: |
  put("brown block", inside("gray bowl"))
  put("cyan block", at("top right corner"))
move the orange and purple blocks to the right side: |
  put("orange block", at("right side"))
  put("purple block", at("right side"))
first move the pink block to the left side, then put the brown block on it: |
  put("pink block", at("left side"))
  put("brown block", on("pink block"))
place the purple block in the cyan bowl after putting the gray block on the orange block: |
  put("purple block", inside("cyan bowl"))
  put("gray block", on("orange block"))

# Things that are not there
put the lemon in the gray bowl: put("lemon", inside("gray bowl"))
pick up the spoon and place it on the pink block: put("spoon", on("pink block"))
do not put the cyan block in the brown bowl: ""
