# Model-written instructions and goals. The embedded model, its examples and its grammar were built
# without sight of them. Its guard was not.
default:
  put the yellow block on the green block: is_at("yellow block", on("green block"))
  Place the blue cube on top of the red one.: is_at("blue block", on("red block"))
  on the yellow block, set down the red block: is_at("red block", on("yellow block"))
  the green block should end up underneath the blue block: is_at("blue block", on("green block"))
  drop the green block into the red bowl: is_at("green block", inside("red bowl"))
  could you please move the yellow cube to the blue dish: is_at("yellow block", inside("blue bowl"))
  fill the green bowl with the blue block: is_at("blue block", inside("green bowl"))
  pick up the red block and put it in the yellow bowl: is_at("red block", inside("yellow bowl"))
  grab the green block: holding("green block")
  build one tower out of all the blocks: stacked(find_all("block"))
  stack every block in the bottom left corner: >
    [stacked(b) & (is_at(b[0], c) | is_at(b[1], c) | is_at(b[2], c) | is_at(b[3], c))
    for b, c in [(find_all("block"), at("bottom left corner"))]]
  gather all the blocks in the blue bowl: '[is_at(b, inside("blue bowl")) for b in find_all("block")]'
  move all of the blocks over to the right side: '[is_at(b, at("right side")) for b in find_all("block")]'
  sort the blocks into the bowls by colour: '[is_at(b, inside(find("bowl", color=b.color))) for b in find_all("block")]'
  put each block in a bowl of a different colour: >
    [is_at(b, inside(o[0])) | is_at(b, inside(o[1])) | is_at(b, inside(o[2]))
    for b in find_all("block") for o in [find_all("bowl", without=find("bowl", color=b.color))]]
  put every block except the red one in the green bowl: >
    [is_at(b, inside("green bowl")) for b in find_all("block", without="red block")]
    + [~is_at("red block", inside("green bowl"))]
  take the blue block to the top right corner: is_at("blue block", at("top right corner"))
  bring the red block to the middle of the table: is_at("red block", at("center"))
  move the block closest to the red bowl to the left side: is_at(nearest(find_all("block"), "red bowl"), at("left side"))
  put the block farthest from the yellow bowl into that bowl: is_at(farthest(find_all("block"), "yellow bowl"), inside("yellow bowl"))
  move the third block from the right to the top left corner: is_at(nth(find_all("block"), 3, "right"), at("top left corner"))
  put the leftmost block in the blue bowl: is_at(nth(find_all("block"), 1, "left"), inside("blue bowl"))
  arrange the blocks in a vertical line: lined_up(find_all("block"), "vertical")
  make a diagonal row with the blocks: lined_up(find_all("block"), "diagonal")
  set the yellow block just to the right of the red block: is_at("yellow block", beside("red block", "right"))
  put the red block in the blue bowl and the blue block in the red bowl: >
    is_at("red block", inside("blue bowl")) & is_at("blue block", inside("red bowl"))
  put the green block on the red block, then the yellow block on the green block: >
    is_at("green block", on("red block")) & is_at("yellow block", on("green block"))
  put the red and yellow blocks in the green bowl: is_at("red block", inside("green bowl")) & is_at("yellow block", inside("green bowl"))
workshop:
  put the soup can in the tray: is_at("soup can", inside("tray"))
  stand the can on the grey block: is_at("soup can", on("gray block"))
  put the smallest block on the largest block: is_at("orange block", on("gray block"))
  lift the biggest block: holding("gray block")
  the purple block goes in the bowl: is_at("purple block", inside("bowl"))
  load all the blocks onto the tray: '[is_at(b, inside("tray")) for b in find_all("block")]'
  stack the blocks with gray at the bottom, purple in the middle and orange on top: >
    is_at("purple block", on("gray block")) & is_at("orange block", on("purple block"))
  stack the blocks from largest to smallest: is_at("purple block", on("gray block")) & is_at("orange block", on("purple block"))
  put the can in the bowl after moving the orange block to the tray: is_at("soup can", inside("bowl")) & is_at("orange block", inside("tray"))
  line the blocks up horizontally: lined_up(find_all("block"), "horizontal")
  shift the orange block to the far left corner: is_at("orange block", at("top left corner"))
  put whichever block is nearest the can into the bowl: is_at(nearest(find_all("block"), "soup can"), inside("bowl"))
