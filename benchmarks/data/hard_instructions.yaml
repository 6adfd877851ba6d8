# Model-written instructions that a bag of words gets wrong, each with the programs that obey it, in the
# embedded model's own spelling. Steps are joined by "; ". Refusing is always right, and where the list is
# empty nothing else is.
default:
  # Negation
  put the red block anywhere but in the blue bowl: []
  do not put the green block in the yellow bowl: []
  don't stack the red block on the blue block: []
  never place the yellow block in the red bowl: []
  put the blocks in the red bowl but don't touch the green one:
    ['for b in find_all("block", without="green block"): put(b, inside("red bowl"))']
  put the red block in the blue bowl, not the green bowl: ['put("red block", inside("blue bowl"))']
  make sure the blue block is not on the red block: []
  put no blocks in the green bowl: []
  put neither the red block nor the blue block in the yellow bowl: []
  keep the red block out of the green bowl: []
  # Exceptions
  put all the blocks except the blue one in the yellow bowl:
    ['for b in find_all("block", without="blue block"): put(b, inside("yellow bowl"))']
  move every block to the left side apart from the yellow one:
    ['for b in find_all("block", without="yellow block"): put(b, at("left side"))']
  stack all the blocks but leave the red one where it is: ['stack(find_all("block", without="red block"))']
  put the red block in any bowl except the red one: []
  put the blocks in the green bowl, sparing the blue block:
    ['for b in find_all("block", without="blue block"): put(b, inside("green bowl"))']
  put the green block in the blue bowl instead of the red block: []
  put only the red block in the yellow bowl: ['put("red block", inside("yellow bowl"))']
  put all the blocks in the blue bowl unless they are red:
    ['for b in find_all("block", without="red block"): put(b, inside("blue bowl"))']
  put the blocks that are not green in the red bowl:
    ['for b in find_all("block", without="green block"): put(b, inside("red bowl"))']
  put the red block on the blue block without moving the green block: []
  # Order
  before you put the red block in the blue bowl, put the green block in the blue bowl:
    ['put("green block", inside("blue bowl")); put("red block", inside("blue bowl"))']
  put the red block in the yellow bowl after you put the blue block in the green bowl:
    ['put("blue block", inside("green bowl")); put("red block", inside("yellow bowl"))']
  after moving the yellow block to the left side, put the green block in the red bowl:
    ['put("yellow block", at("left side")); put("green block", inside("red bowl"))']
  put the blue block in the red bowl, but first put the yellow block in the green bowl:
    ['put("yellow block", inside("green bowl")); put("blue block", inside("red bowl"))']
  put the blocks in the blue bowl, the red one last: []
  put the red block on the green block once the blue block is in the yellow bowl:
    ['put("blue block", inside("yellow bowl")); put("red block", on("green block"))']
  stack the red, green and blue blocks in reverse order:
    ['stack(bottom="blue block", middle="green block", top="red block")',
     'stack(top="red block", middle="green block", bottom="blue block")']
  put the red block on the blue block and then take it off again: []
  # Counts
  put two blocks in the red bowl: ['for b in find_all("block")[:2]: put(b, inside("red bowl"))']
  put five blocks in the green bowl: []
  put half of the blocks in the blue bowl: ['for b in find_all("block")[:2]: put(b, inside("blue bowl"))']
  put at most one block in the yellow bowl: ['put(find_all("block")[0], inside("yellow bowl"))']
  put all but one of the blocks in the red bowl:
    ['for b in find_all("block")[:3]: put(b, inside("red bowl"))',
     'for b in find_all("block", without=find_all("block")[0]): put(b, inside("red bowl"))']
  build two towers out of the blocks: []
  put a block in the red bowl and a block in the blue bowl: []
  put the red block in the green bowl twice: []
  # Direction
  take the red block away from the blue bowl: []
  move the green block closer to the yellow bowl: []
  put the blue block on the opposite side of the table from the red bowl: []
  move the yellow block towards the left side a little: ['put("yellow block", shifted(find("yellow block"), "left", 0.03))']
  put the red block far from the green block: []
  put the red block behind the blue block: ['put("red block", beside("blue block", "top"))']
  move the green block from the left side to the right side: ['put("green block", at("right side"))']
  hold the red block over the blue bowl: []
  # Unknown verbs
  tap the blue block with the red block: []
  knock the red block into the green block: []
  hide the yellow block from the red bowl: []
  wipe the green bowl with the blue block: []
  compare the red block with the yellow block: []
  throw the green block at the blue bowl: []
  point at the red block: []
  separate the blue block from the green block: []
workshop:
  first put the can in the bowl, then put the orange block on the purple block:
    ['put("can", inside("bowl")); put("orange block", on("purple block"))']
  put the orange block in the tray before the can: ['put("orange block", inside("tray")); put("can", inside("tray"))']
  put the second largest block in the bowl: ['put("purple block", inside("bowl"))']
  put either the can or the gray block in the tray: ['put("can", inside("tray"))', 'put("gray block", inside("tray"))']
  take the can out of the bowl: []
  move the tray under the can, not the other way round: []
  lay the can on its side in the tray: []
  empty the bowl into the tray: []
