import numpy as np

from caprig.skills import at, find, put

bowl = find("bowl", TARGET)
corners = [at(f"{row} {side} corner") for row in ("top", "bottom") for side in ("left", "right")]
corners.sort(key=lambda corner: float(np.linalg.norm(corner.point - bowl.position[:2])))
put(find("block", COLOR), corners[0 if DISTANCE == "closest" else -1])
