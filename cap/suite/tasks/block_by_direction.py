import numpy as np

from caprig.skills import at, find, find_all, put

bowl = find("bowl", COLOR)
towards = np.array({"left": (0, 1), "right": (0, -1), "top": (1, 0), "bottom": (-1, 0)}[SIDE])
(block,) = [block for block in find_all("block") if (block.position - bowl.position)[:2] @ towards > 0.03]
put(block, at(SPOT))
